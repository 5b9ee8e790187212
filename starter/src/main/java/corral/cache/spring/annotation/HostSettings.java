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
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.Cache;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.util.StringUtils;

/** What the host has told Spring Boot's own cache managers, weighed against Corral's settings. */
final class HostSettings {

    record ForCache(CacheProperties properties, SpringRules rules, boolean cachesNulls) {}

    private final RedisCacheManager springs;
    private final Environment environment;
    private final Caches caches;
    private final List<String> cacheNames;
    private final SpringRules defaults;
    private final @Nullable Duration caffeineTtl;

    HostSettings(RedisCacheManager springs, Environment environment, Caches caches, BeanFactory beans) {
        this.springs = springs;
        this.environment = environment;
        this.caches = caches;
        this.cacheNames = List.copyOf(springs.getCacheNames());
        // It has no public getters for these.
        DirectFieldAccessor fields = new DirectFieldAccessor(springs);
        this.defaults = new SpringRules(
                "defaults",
                (RedisCacheWriter) Objects.requireNonNull(fields.getPropertyValue("cacheWriter")),
                (RedisCacheConfiguration) Objects.requireNonNull(fields.getPropertyValue("defaultCacheConfiguration")));
        this.caffeineTtl = isSet("spring.cache.type") ? null : caffeineTtl(beans);
    }

    /** Those that the host has named. */
    List<String> cacheNames() {
        return cacheNames;
    }

    SpringRules defaults() {
        return defaults;
    }

    SpringRules rulesFor(String name) {
        Cache named = cacheNames.contains(name) ? springs.getCache(name) : null;
        Cache plain = named instanceof TransactionAwareCacheDecorator decorator ? decorator.getTargetCache() : named;
        return new SpringRules(
                name,
                defaults.getNativeCache(),
                (plain instanceof RedisCache own ? own : defaults).getCacheConfiguration());
    }

    ForCache forCache(String name) {
        SpringRules rules = rulesFor(name);
        Map<String, String> changes = new HashMap<>();
        Duration ttl = rules.fixedTtl() != null ? rules.fixedTtl() : caffeineTtl;
        // The narrower setting wins, and Corral's wins a tie.
        boolean forThisCache = !rules.getCacheConfiguration().equals(defaults.getCacheConfiguration());
        if (ttl != null && !isSetFor(name, "ttl") && (forThisCache || !isSet("corral.defaults.ttl"))) {
            changes.put(
                    "ttl",
                    Collections.min(List.of(ttl, CacheProperties.LONGEST)).toString());
        }
        return new ForCache(
                CacheSettings.with(caches.configured(name, rules.fixedPrefix()), changes),
                rules,
                rules.isAllowNullValues()
                        && Binder.get(environment)
                                .bind("spring.cache.redis.cache-null-values", Boolean.class)
                                .orElseGet(() -> true));
    }

    /** The starter brings Redis, so Boot would no longer choose Caffeine for a host that had relied on that. */
    private @Nullable Duration caffeineTtl(BeanFactory beans) {
        String spec = CacheSettings.text(environment, "spring.cache.caffeine.spec");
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
}
