package corral.cache.spring;

import corral.cache.CacheProperties;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Describes the settings to editors. {@link Configured} reads them, so that a mistake is explained in plain words.
 *
 * @param enabled Whether the starter does anything at all.
 * @param defaults The settings of every cache.
 * @param caches Each cache's own settings, by its name.
 * @param allowedPackages Packages whose classes may be read from Redis, besides the application's own.
 */
@ConfigurationProperties("corral")
record CorralProperties(
        @DefaultValue("true") boolean enabled,
        @NestedConfigurationProperty CacheProperties defaults,
        Map<String, CacheProperties> caches,
        List<String> allowedPackages,
        Redis redis) {

    /**
     * @param timeout How long a silent Redis can hold a command of the caches' own connection.
     * @param connectTimeout How long an attempt to connect may take.
     */
    record Redis(
            @DefaultValue("500ms") Duration timeout,
            @DefaultValue("500ms") Duration connectTimeout) {}
}
