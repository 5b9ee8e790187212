package corral.prices;

import static java.util.Objects.requireNonNullElse;

import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import corral.cache.spring.CacheSettings;
import corral.cache.spring.SettingText;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** The settings under {@code pricing.cache}: the starter's, with this service's defaults, and two for warm-up. */
public record PricingSettings(CacheProperties cache, List<String> regions, Duration warmUpTimeout) {

    /** Only describes the settings to editors. */
    @ConfigurationProperties("pricing")
    record Description(@NestedConfigurationProperty CacheProperties cache) {}

    static final String PREFIX = "pricing.cache";

    /** A price may be stale, and its query depends on the region alone and is too dear to run many times at once. */
    private static final Map<String, String> DEFAULTS = Map.ofEntries(
            Map.entry("ttl", "60s"),
            Map.entry("hard-ttl", "false"),
            Map.entry("stale-while-revalidate", "30s"),
            Map.entry("stale-if-error", "5m"),
            Map.entry("ttl-without-redis", "365d"),
            Map.entry("negative-ttl", "2s"),
            Map.entry("refresh", "background"),
            Map.entry("max-concurrent-queries", "4"),
            Map.entry("breaker-threshold", "5"),
            Map.entry("fail-fast", "true"),
            Map.entry("query-timeout", "5s"),
            Map.entry("near-cache-size", "32MB"),
            Map.entry("detailed-metrics", "true"));

    public PricingSettings {
        InvalidSettingException.check(PREFIX + ".warm-up-timeout", warmUpTimeout, Duration.ZERO, Duration.ofHours(1));
        regions = regions.stream()
                .map(region -> region.strip().toLowerCase(Locale.ROOT))
                .toList();
        for (String region : regions) {
            if (!region.matches(Region.PATTERN)) {
                throw new InvalidSettingException(
                        PREFIX + ".regions", region, "codes of 1 to 64 letters, digits, '-' or '_'");
            }
        }
    }

    /** Throws if a setting is misspelt, wrongly indented or impossible. */
    public static PricingSettings read(Environment environment) {
        CacheSettings.checkNames(
                environment,
                "pricing",
                place -> place.toString().equals(PREFIX),
                PREFIX,
                Stream.concat(CacheSettings.names().stream(), Stream.of("regions", "warm-up-timeout"))
                        .toList());
        String timeout = PREFIX + ".warm-up-timeout";
        return new PricingSettings(
                CacheSettings.read(environment, List.of(PREFIX), DEFAULTS),
                Binder.get(environment)
                        .bind(PREFIX + ".regions", Bindable.listOf(String.class))
                        .orElseGet(List::of),
                SettingText.duration(timeout, requireNonNullElse(CacheSettings.text(environment, timeout), "20s")));
    }
}
