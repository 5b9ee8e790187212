package corral.benchmark.shop;

import static java.util.concurrent.TimeUnit.MINUTES;

import com.alicp.jetcache.CacheBuilder;
import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.anno.config.EnableMethodCache;
import com.alicp.jetcache.anno.support.GlobalCacheConfig;
import com.alicp.jetcache.anno.support.JetCacheBaseBeans;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.support.Fastjson2KeyConvertor;
import com.alicp.jetcache.template.QuickConfig;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Sets;
import corral.benchmark.peer.CacheablePeer;
import corral.benchmark.peer.JetCachePeer;
import corral.benchmark.shop.Catalog.Basket;
import corral.benchmark.shop.Catalog.Item;
import corral.cache.Cache;
import corral.cache.Corral;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.spring.cache.CacheConfig;
import org.redisson.spring.cache.RedissonSpringCacheManager;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.JacksonJsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;

/** The caches, one to a profile. Each peer has Corral's default TTL, room for every row and no statistics. */
@Configuration(proxyBeanMethods = false)
class Providers {
    private static final Duration TTL = Duration.ofMinutes(10);

    /** A read through a cache's own API, with no annotation. */
    interface TypedRead {
        Item get(String key);
    }

    /** Batches through a cache's own API. The small cache has room in memory for about 2,500 keys. */
    record TypedBatches(
            Function<Set<String>, Map<String, Item>> roomy, Function<Set<String>, Map<String, Item>> small) {}

    @Configuration(proxyBeanMethods = false)
    @Profile("!jetcache")
    @EnableCaching
    static class SpringAnnotations {}

    @Bean
    @Profile("corral")
    TypedRead corralRead(Corral corral, Catalog catalog) {
        Cache<Item> cache = corral.cache("typed", Item.class);
        Cache.Loader<Item> loader = catalog::query;
        return key -> cache.get(key, loader);
    }

    @Bean
    @Profile("corral")
    TypedBatches corralBatches(Corral corral, Catalog catalog) {
        Cache<Item> roomy = corral.cache("typed", Item.class);
        Cache<Item> small = corral.cache("small", Item.class);
        Cache.BatchLoader<Item> loader = catalog::queryAll;
        return new TypedBatches(keys -> roomy.getAll(keys, loader), keys -> small.getAll(keys, loader));
    }

    @Bean
    @Profile("caffeine")
    CacheManager caffeine() {
        CaffeineCacheManager manager = new CaffeineCacheManager();
        manager.setCaffeine(Caffeine.newBuilder().maximumSize(Catalog.ROWS).expireAfterWrite(TTL));
        return manager;
    }

    /** By default a put or an eviction does not wait for Redis. With immediate writes it does. */
    @Bean
    @Profile({"redis", "redis-immediate"})
    CacheManager redis(LettuceConnectionFactory redis, Environment environment) {
        boolean immediate = environment.matchesProfiles("redis-immediate");
        return RedisCacheManager.builder(RedisCacheWriter.create(redis, options -> options.immediateWrites(immediate)))
                .withCacheConfiguration("items", json(Item.class, immediate))
                .withCacheConfiguration("baskets", json(Basket.class, immediate))
                .build();
    }

    /** JSON of a known type, in place of the default, Java serialization, which is slower. */
    private static RedisCacheConfiguration json(Class<?> type, boolean immediate) {
        return RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(TTL)
                .prefixCacheNameWith(immediate ? "immediate:" : "")
                .serializeValuesWith(SerializationPair.fromSerializer(new JacksonJsonRedisSerializer<>(type)));
    }

    @Bean(destroyMethod = "shutdown")
    @Profile("redisson")
    RedissonClient redissonClient(LettuceConnectionFactory redis) {
        return Redisson.create(CacheablePeer.redissonAt(redis));
    }

    @Bean
    @Profile("redisson")
    CacheManager redisson(RedissonClient client) {
        return new RedissonSpringCacheManager(client, Map.of("items", new CacheConfig(TTL.toMillis(), 0)));
    }

    @Configuration(proxyBeanMethods = false)
    @Profile("jetcache")
    @EnableMethodCache(basePackages = "corral.benchmark.shop")
    @Import(JetCacheBaseBeans.class)
    static class JetCache {
        @Bean
        GlobalCacheConfig levels(LettuceConnectionFactory redis) {
            CacheBuilder local = CaffeineCacheBuilder.createCaffeineCacheBuilder()
                    .limit(Catalog.ROWS)
                    .keyConvertor(Fastjson2KeyConvertor.INSTANCE)
                    .expireAfterWrite(TTL.toMinutes(), MINUTES);
            CacheBuilder remote = JetCachePeer.remote(JetCachePeer.client(redis))
                    .keyConvertor(Fastjson2KeyConvertor.INSTANCE)
                    .expireAfterWrite(TTL.toMinutes(), MINUTES);
            GlobalCacheConfig levels = new GlobalCacheConfig();
            levels.setLocalCacheBuilders(Map.of(CacheConsts.DEFAULT_AREA, local));
            levels.setRemoteCacheBuilders(Map.of(CacheConsts.DEFAULT_AREA, remote));
            return levels;
        }

        /** It has no loader, which would put one more layer in front of {@code get}. */
        @Bean
        TypedRead jetCacheRead(com.alicp.jetcache.CacheManager manager, Catalog catalog) {
            com.alicp.jetcache.Cache<String, Item> cache = manager.getOrCreateCache(QuickConfig.newBuilder("typed")
                    .cacheType(CacheType.BOTH)
                    .syncLocal(true)
                    .build());
            return key -> {
                Item item = cache.get(key);
                return item != null ? item : cache.computeIfAbsent(key, catalog::query);
            };
        }

        @Bean
        TypedBatches jetCacheBatches(com.alicp.jetcache.CacheManager manager, Catalog catalog) {
            return new TypedBatches(
                    batches(manager, QuickConfig.newBuilder("typed"), catalog),
                    batches(manager, QuickConfig.newBuilder("small").localLimit(2500), catalog));
        }

        private static Function<Set<String>, Map<String, Item>> batches(
                com.alicp.jetcache.CacheManager manager, QuickConfig.Builder config, Catalog catalog) {
            com.alicp.jetcache.Cache<String, Item> cache = manager.getOrCreateCache(
                    config.cacheType(CacheType.BOTH).syncLocal(true).build());
            return keys -> {
                Map<String, Item> found = cache.getAll(keys);
                if (found.size() < keys.size()) {
                    Map<String, Item> loaded = catalog.queryAll(Sets.difference(keys, found.keySet()));
                    cache.putAll(loaded);
                    found.putAll(loaded);
                }
                return found;
            };
        }
    }
}
