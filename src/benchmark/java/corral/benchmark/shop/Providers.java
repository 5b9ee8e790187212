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
import corral.benchmark.shop.Catalog.Item;
import corral.cache.Cache;
import corral.cache.Corral;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceConfiguration;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.redisson.Redisson;
import org.redisson.api.RMap;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.spring.cache.CacheConfig;
import org.redisson.spring.cache.RedissonSpringCacheManager;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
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
    private static final CacheManager MAP = new ConcurrentMapCacheManager();

    /** A cache's own API, with no annotation. The cache named "small" has room in memory for about 2,500 keys at most. */
    interface Typed {
        Reader open(String cache, Function<String, Object> load);
    }

    /** A page's missing keys are loaded as items. */
    record Reader(Function<String, Object> one, Function<Set<String>, Map<String, ?>> page) {

        /** For a peer. It is given no loader, which would put one more layer in front of {@code get}. */
        static Reader of(
                Function<String, Object> get,
                Function<Set<String>, Map<String, Object>> getAll,
                Consumer<Map<String, ?>> putAll,
                Function<String, Object> load,
                Catalog catalog) {
            Function<String, Object> one = key -> {
                Object value = get.apply(key);
                if (value == null) {
                    value = load.apply(key);
                    putAll.accept(Map.of(key, value));
                }
                return value;
            };
            return new Reader(one, keys -> {
                Map<String, Object> found = getAll.apply(keys);
                if (found.size() < keys.size()) {
                    Map<String, Item> loaded = catalog.queryAll(Sets.difference(keys, found.keySet()));
                    putAll.accept(loaded);
                    found.putAll(loaded);
                }
                return found;
            });
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Profile("!jetcache")
    @EnableCaching
    static class SpringAnnotations {}

    @Bean
    @Lazy
    EntityManagerFactory jpa(DataSource pool) {
        return new PersistenceConfiguration("shop")
                .managedClass(Shapes.Row.class)
                .property("hibernate.connection.datasource", pool)
                .createEntityManagerFactory();
    }

    @Bean
    @Profile("corral")
    Typed corralTyped(Corral corral, Catalog catalog) {
        return (name, load) -> {
            Cache<Object> cache = corral.cache(name, Object.class);
            Cache.Loader<Object> loader = load::apply;
            return new Reader(key -> cache.get(key, loader), keys -> cache.getAll(keys, catalog::queryAll));
        };
    }

    /** Spring's plain in-memory cache. All instances in this JVM share it. */
    @Bean
    @Profile("map")
    CacheManager map() {
        return MAP;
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
                .withCacheConfiguration("baskets", json(Shapes.Basket.class, immediate))
                .withCacheConfiguration("rows", json(Shapes.Row.class, immediate))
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
        return new RedissonSpringCacheManager(
                client, new HashMap<>(Map.of("items", new CacheConfig(TTL.toMillis(), 0))));
    }

    /** Its map with a near cache is open source, unlike the Spring cache that uses one. */
    @Bean
    @Profile("redisson")
    Typed redissonTyped(RedissonClient client, Catalog catalog) {
        return (name, load) -> {
            RMap<String, Object> map = name.equals("small")
                    ? client.getMap(name)
                    : client.getLocalCachedMap(LocalCachedMapOptions.name(name));
            return Reader.of(map::get, map::getAll, map::putAll, load, catalog);
        };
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

        @Bean
        Typed jetCacheTyped(com.alicp.jetcache.CacheManager manager, Catalog catalog) {
            return (name, load) -> {
                var config = QuickConfig.newBuilder(name).localLimit(name.equals("small") ? 2500 : Catalog.ROWS);
                var cache = manager.<String, Object>getOrCreateCache(
                        config.cacheType(CacheType.BOTH).syncLocal(true).build());
                return Reader.of(cache::get, cache::getAll, cache::putAll, load, catalog);
            };
        }
    }
}
