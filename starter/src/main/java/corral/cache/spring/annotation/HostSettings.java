package corral.cache.spring.annotation;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import com.github.benmanes.caffeine.cache.Policy;
import corral.cache.CacheProperties;
import corral.cache.spring.CacheSettings;
import corral.cache.spring.Caches;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.util.StringUtils;

/**
 * What the host had told Spring Boot's own cache managers, so far as losing it would change an answer: how long a value
 * lives, whether a null is cached, and the prefix that keeps tenants or environments apart.
 */
final class HostSettings {

    /** @param redis null unless a bean of the host's configures this cache */
    record ForCache(
            String name,
            CacheProperties properties,
            @Nullable RedisCacheConfiguration redis,
            boolean cachesNulls) {

        /** Null if it is Spring's usual one. It is asked for each time, because it may name the tenant of this thread. */
        @Nullable
        String prefix() {
            String prefix = redis == null || !redis.usePrefix() ? null : redis.getKeyPrefixFor(name);
            return prefix == null || prefix.equals(name + "::") ? null : prefix;
        }

        /** A cache has one TTL, so it cannot keep a value that the host's function gives a shorter one. */
        boolean wantsShorterLife(Object key, @Nullable Object value, Duration ttl) {
            if (redis == null || redis.getTtlFunction() instanceof FixedDurationTtlFunction) {
                return false;
            }
            Duration wanted = redis.getTtlFunction().getTimeToLive(key, value);
            return isLimit(wanted) && wanted.compareTo(ttl) < 0;
        }
    }

    private final Environment environment;
    private final Caches caches;
    private final org.springframework.boot.cache.autoconfigure.CacheProperties boot;
    private final RedisCacheManagerBuilder redis = RedisCacheManager.builder();
    private final boolean hasRedisBeans;
    private final @Nullable Duration caffeineTtl;

    HostSettings(Environment environment, Caches caches, BeanFactory beans) {
        this.environment = environment;
        this.caches = caches;
        this.boot = Binder.get(environment)
                .bindOrCreate("spring.cache", org.springframework.boot.cache.autoconfigure.CacheProperties.class);
        RedisCacheConfiguration defaults =
                beans.getBeanProvider(RedisCacheConfiguration.class).getIfAvailable();
        List<RedisCacheManagerBuilderCustomizer> customizers = beans.getBeanProvider(
                        RedisCacheManagerBuilderCustomizer.class)
                .orderedStream()
                .toList();
        this.hasRedisBeans = defaults != null || !customizers.isEmpty();
        // The customizers are run on a builder that never builds, to see what they would have set.
        redis.cacheDefaults(defaults != null ? defaults : RedisCacheConfiguration.defaultCacheConfig());
        if (!boot.getCacheNames().isEmpty()) {
            redis.initialCacheNames(Set.copyOf(boot.getCacheNames()));
        }
        customizers.forEach(customizer -> customizer.customize(redis));
        this.caffeineTtl = boot.getType() == null ? caffeineTtl(beans) : null;
    }

    List<String> cacheNames() {
        return List.copyOf(redis.getConfiguredCaches());
    }

    ForCache forCache(String name) {
        RedisCacheConfiguration configuration =
                redis.getCacheConfigurationFor(name).orElse(redis.cacheDefaults());
        CacheProperties properties = caches.configured(name);
        Map<String, String> changes = new HashMap<>();
        Duration ttl = hostTtl(configuration);
        // The narrower setting wins, and Corral's wins a tie.
        boolean forThisCache = !configuration.equals(redis.cacheDefaults());
        if (ttl != null && !isSetFor(name, "ttl") && (forThisCache || !isSet("corral.defaults.ttl"))) {
            changes.put(
                    "ttl",
                    Collections.min(List.of(ttl, CacheProperties.LONGEST)).toString());
        }
        return new ForCache(
                name,
                CacheSettings.with(properties, changes),
                hasRedisBeans ? configuration : null,
                configuration.getAllowCacheNullValues() && boot.getRedis().isCacheNullValues());
    }

    private @Nullable Duration hostTtl(RedisCacheConfiguration configuration) {
        return configuration.getTtlFunction() instanceof FixedDurationTtlFunction fixed && isLimit(fixed.duration())
                ? fixed.duration()
                : caffeineTtl;
    }

    /** The starter brings Redis, so Boot would no longer choose Caffeine for a host that had relied on that. */
    private @Nullable Duration caffeineTtl(BeanFactory beans) {
        String spec = boot.getCaffeine().getSpec();
        CaffeineSpec specBean = beans.getBeanProvider(CaffeineSpec.class).getIfUnique();
        @SuppressWarnings("unchecked") // Only its expiry is looked at.
        Caffeine<Object, Object> builder = StringUtils.hasText(spec)
                ? Caffeine.from(spec)
                : specBean != null
                        ? Caffeine.from(specBean)
                        : beans.getBeanProvider(Caffeine.class).getIfUnique();
        if (builder == null) {
            return null;
        }
        Policy<?, ?> policy = builder.<Object, Object>build(key -> key).policy();
        return Stream.of(
                        policy.expireAfterWrite().map(Policy.FixedExpiration::getExpiresAfter),
                        policy.expireAfterAccess().map(Policy.FixedExpiration::getExpiresAfter),
                        policy.refreshAfterWrite().map(Policy.FixedRefresh::getRefreshesAfter))
                .flatMap(Optional::stream)
                .min(Duration::compareTo)
                .orElse(null);
    }

    private boolean isSetFor(String cache, String setting) {
        return isSet("corral.caches." + cache + "." + setting) || isSet("corral.caches[" + cache + "]." + setting);
    }

    private boolean isSet(String setting) {
        return CacheSettings.text(environment, setting) != null;
    }

    /** Spring reads a TTL of zero or less as none. */
    private static boolean isLimit(@Nullable Duration ttl) {
        return ttl != null && ttl.compareTo(Duration.ZERO) > 0;
    }
}
