package corral.benchmark.peer;

import java.time.Duration;
import java.util.function.Function;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext;

/** {@code @Cacheable(sync = true)} on Spring Data Redis. If Redis fails, it runs the query instead of failing. */
class CacheablePeer implements Peer {
    private final Function<String, byte[]> query;

    private CacheablePeer(Function<String, byte[]> query) {
        this.query = query;
    }

    static Peer plain(RedisConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        return proxy(RedisCacheWriter.create(redis, options -> options.immediateWrites()), ttl, query);
    }

    /** By default the lock never expires, so a dead holder would stop the cache for good. */
    static Peer locking(RedisConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        RedisCacheWriter writer = RedisCacheWriter.create(
                redis,
                options -> options.immediateWrites()
                        .enableLocking(lock -> lock.sleepTime(Duration.ofMillis(10))
                                .lockTimeout(RedisCacheWriter.TtlFunction.just(LOCK_TTL))));
        return proxy(writer, ttl, query);
    }

    @Override
    @Cacheable(cacheNames = "prices", sync = true)
    public byte[] get(String region) {
        return query.apply(region);
    }

    @Override
    @CacheEvict("prices")
    public void invalidate(String region) {}

    /** What {@code @EnableCaching} does to a bean, done here so that the peer can be replaced while running. */
    private static Peer proxy(RedisCacheWriter writer, Duration ttl, Function<String, byte[]> query) {
        RedisCacheConfiguration bytes = RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(ttl)
                .serializeValuesWith(RedisSerializationContext.SerializationPair.byteArray());
        CacheInterceptor caching = new CacheInterceptor();
        caching.setCacheOperationSource(new AnnotationCacheOperationSource());
        caching.setCacheManager(
                RedisCacheManager.builder(writer).cacheDefaults(bytes).build());
        caching.setErrorHandler(new LoggingCacheErrorHandler());
        caching.afterSingletonsInstantiated();
        ProxyFactory factory = new ProxyFactory(new CacheablePeer(query));
        factory.addAdvice(caching);
        return (Peer) factory.getProxy();
    }
}
