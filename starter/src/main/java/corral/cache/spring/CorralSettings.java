package corral.cache.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import corral.cache.Strategy;
import corral.cache.internal.Engine;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.unit.DataSize;

/** The settings under {@code corral}. Every one is checked at start-up, also for caches that are made later. */
final class CorralSettings {

    /**
     * Describes the settings to editors. They are read by hand, so that a mistake is explained in plain words.
     *
     * @param enabled Whether the starter does anything at all.
     * @param defaults The settings of every cache.
     * @param caches Each cache's own settings, by its name.
     * @param memory The heap that all near caches together may take. If unset, a fifth of it.
     * @param allowedPackages Packages whose classes may be read from Redis, before this instance has cached one.
     * @param outageExceptions More exception classes that mean that a loader's source is down. Subclasses count too.
     */
    @ConfigurationProperties("corral")
    record Description(
            @DefaultValue("true") boolean enabled,
            @NestedConfigurationProperty CacheProperties defaults,
            Map<String, CacheProperties> caches,
            @Nullable DataSize memory,
            List<String> allowedPackages,
            List<String> outageExceptions,
            Redis redis) {

        /**
         * @param timeout How long a silent Redis can hold a command of the caches' own connection.
         * @param connectTimeout How long an attempt to connect may take.
         * @param connectionFactory The name of the RedisConnectionFactory bean to follow, if there are several.
         */
        record Redis(
                @DefaultValue("500ms") Duration timeout,
                @DefaultValue("500ms") Duration connectTimeout,
                @Nullable String connectionFactory) {}
    }

    private static final String DEFAULTS = "corral.defaults";
    private static final ConfigurationPropertyName CACHES = ConfigurationPropertyName.of("corral.caches");

    /** A name that has no settings of its own. */
    private static final String ANY_OTHER_NAME = "any-other-cache";

    private final Environment environment;
    private final List<Strategy> strategies;
    private final List<String> applicationPackages;

    CorralSettings(Environment environment, List<Strategy> strategies, List<String> applicationPackages) {
        this.environment = environment;
        this.strategies = strategies;
        this.applicationPackages = applicationPackages;
        CacheSettings.checkNames(
                environment,
                "corral",
                place -> place.toString().equals(DEFAULTS) || CACHES.isAncestorOf(place),
                "corral.defaults or corral.caches.<name>",
                CacheSettings.names());
        read(List.of(DEFAULTS));
        cacheNamesIn(CacheSettings.namesUnder(environment, "corral.caches").stream())
                .forEach(this::cache);
    }

    /** A cache's name for each group that the settings give rise to. */
    List<String> namesOfEachGroup() {
        // An environment variable may spell key-prefix as two parts.
        Stream<ConfigurationPropertyName> prefixes = CacheSettings.namesWithVariablesUnder(environment, "corral.caches")
                .map(name -> name.getLastElement(Form.UNIFORM).equals("prefix") ? name.getParent() : name);
        return Stream.concat(Stream.of(ANY_OTHER_NAME), cacheNamesIn(prefixes).filter(this::hasOwnPrefix))
                .toList();
    }

    private static Stream<String> cacheNamesIn(Stream<ConfigurationPropertyName> settings) {
        return settings.filter(name -> name.getNumberOfElements() > 3)
                .map(name -> IntStream.range(2, name.getNumberOfElements() - 1)
                        .mapToObj(part -> name.getElement(part, Form.ORIGINAL))
                        .collect(Collectors.joining(".")))
                .distinct();
    }

    /** For the typed API, which has no RedisCacheConfiguration. */
    CacheProperties cache(String name) {
        return cache(name, prefixInSettings());
    }

    /**
     * Applications that have the same key prefix for a cache hear each other's evictions. Each has its own entries,
     * because its name is a part of the source.
     *
     * @param springPrefix what Spring's Redis cache would put before the cache's name
     */
    CacheProperties cache(String name, String springPrefix) {
        List<String> own = sectionsOf(name);
        CacheProperties properties = read(List.of(own.get(0), own.get(1), DEFAULTS));
        String start = escape(springPrefix).replace("%3A", ":");
        String prefix = properties.keyPrefix();
        if (hasOwnPrefix(name)) {
            prefix += start.isEmpty() ? "" : ":" + start;
        } else if (CacheSettings.text(environment, DEFAULTS + ".key-prefix") != null) {
            prefix += ":" + start + escape(name);
        } else {
            prefix = start + prefix + ":" + escape(name);
        }
        // Spring ignores the prefix in its settings if the host has a RedisCacheConfiguration bean. Two
        // environments that differ only in that setting must still not share entries.
        String ignoredPrefix = springPrefix.equals(prefixInSettings()) ? "" : prefixInSettings();
        String source = escape(ignoredPrefix + applicationName())
                + (properties.source().equals("default") ? "" : ":" + properties.source());
        return CacheSettings.with(properties, Map.of("key-prefix", prefix, "source", source));
    }

    /** The group of a cache that these settings describe: its prefix without its name, unless it has a prefix of its own. */
    String groupOf(String name, CacheProperties properties) {
        String prefix = properties.keyPrefix();
        return hasOwnPrefix(name) ? prefix : prefix.substring(0, prefix.lastIndexOf(':'));
    }

    private boolean hasOwnPrefix(String name) {
        return CacheSettings.text(environment, CacheSettings.fullName(environment, sectionsOf(name), "key-prefix"))
                != null;
    }

    private static List<String> sectionsOf(String name) {
        return List.of("corral.caches." + name, "corral.caches[" + name + "]");
    }

    private String prefixInSettings() {
        return Objects.requireNonNullElse(CacheSettings.text(environment, "spring.cache.redis.key-prefix"), "");
    }

    private String applicationName() {
        String name = environment.getProperty("spring.application.name", "").strip();
        return !name.isEmpty() ? name : applicationPackages.isEmpty() ? "application" : applicationPackages.get(0);
    }

    List<Strategy> strategies() {
        return strategies;
    }

    List<String> allowedPackages() {
        return Stream.concat(applicationPackages.stream(), list("corral.allowed-packages").stream())
                .toList();
    }

    List<Class<?>> outageExceptions(ClassLoader classLoader) {
        String setting = "corral.outage-exceptions";
        List<Class<?>> types = new ArrayList<>();
        for (String name : list(setting)) {
            Class<?> type = ClassUtils.isPresent(name.strip(), classLoader)
                    ? ClassUtils.resolveClassName(name.strip(), classLoader)
                    : Object.class;
            if (!Throwable.class.isAssignableFrom(type)) {
                throw new InvalidSettingException(setting, name, "the full names of exception classes");
            }
            types.add(type);
        }
        return types;
    }

    long memoryBytes() {
        String name = "corral.memory";
        String text = CacheSettings.text(environment, name);
        long heap = Runtime.getRuntime().maxMemory();
        if (text == null) {
            return heap / 5;
        }
        DataSize size = (DataSize) SettingText.read(name, text, DataSize.class);
        if (size.toMegabytes() < 1 || size.toBytes() >= heap) {
            throw new InvalidSettingException(
                    name, text, "a size from 1MB to less than the heap, which is %dMB".formatted(heap >> 20));
        }
        return size.toBytes();
    }

    Duration redisTimeout(String setting) {
        String name = "corral.redis." + setting;
        String text = Objects.requireNonNullElse(CacheSettings.text(environment, name), "500ms");
        // A bare number is milliseconds, as it is under spring.data.redis.
        Duration timeout = SettingText.duration(name, text.matches("\\s*\\d+\\s*") ? text + "ms" : text);
        InvalidSettingException.check(name, timeout, Duration.ofMillis(1), Duration.ofMinutes(10));
        return timeout;
    }

    private List<String> list(String name) {
        return Binder.get(environment).bind(name, Bindable.listOf(String.class)).orElseGet(List::of);
    }

    private CacheProperties read(List<String> prefixes) {
        Map<String, String> defaults = new HashMap<>();
        // Spring reads a TTL of zero as no TTL at all. The nearest that we have is the longest.
        Binder.get(environment)
                .bind("spring.cache.redis.time-to-live", Duration.class)
                .ifBound(ttl -> defaults.put("ttl", springTtl(ttl).toString()));
        CacheProperties properties = CacheSettings.read(environment, prefixes, defaults);
        try {
            Engine.check(properties, strategies);
        } catch (InvalidSettingException e) {
            throw e.named(CacheSettings.fullName(environment, prefixes, e.name()));
        }
        return properties;
    }

    private static Duration springTtl(Duration ttl) {
        return ttl.isZero() || ttl.isNegative() || ttl.compareTo(CacheProperties.LONGEST) > 0
                ? CacheProperties.LONGEST
                : ttl;
    }

    private static String escape(String name) {
        return URLEncoder.encode(name, UTF_8).replace("+", "%20").replace("*", "%2A");
    }
}
