package corral.benchmark.peer;

import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.spring.cache.CacheConfig;
import org.redisson.spring.cache.RedissonSpringCacheManager;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext;

/** {@code @Cacheable(sync = true)} on Spring Data Redis or Redisson. If Redis fails, it runs the query instead. */
public class CacheablePeer implements Peer {
    private final Function<String, byte[]> query;
    private final Runnable disconnect;

    private CacheablePeer(Function<String, byte[]> query, Runnable disconnect) {
        this.query = query;
        this.disconnect = disconnect;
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

    /** By default a dead holder's lock lasts 30 s, and a command is tried five times, for 3 s each. */
    static Peer redisson(LettuceConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        Config config = redissonAt(redis).setLockWatchdogTimeout(LOCK_TTL.toMillis());
        config.useSingleServer().setTimeout((int) redis.getTimeout()).setRetryAttempts(0);
        RedissonClient client = Redisson.create(config);
        return proxy(
                new RedissonSpringCacheManager(client, Map.of("prices", new CacheConfig(ttl.toMillis(), 0))),
                new CacheablePeer(query, client::shutdown));
    }

    public static Config redissonAt(LettuceConnectionFactory redis) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + redis.getHostName() + ":" + redis.getPort());
        return config;
    }

    @Override
    @Cacheable(cacheNames = "prices", sync = true)
    public byte[] get(String region) {
        return query.apply(region);
    }

    @Override
    @CacheEvict("prices")
    public void invalidate(String region) {}

    @Override
    public void close() {
        disconnect.run();
    }

    private static Peer proxy(RedisCacheWriter writer, Duration ttl, Function<String, byte[]> query) {
        RedisCacheConfiguration bytes = RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(ttl)
                .serializeValuesWith(RedisSerializationContext.SerializationPair.byteArray());
        return proxy(
                RedisCacheManager.builder(writer).cacheDefaults(bytes).build(), new CacheablePeer(query, () -> {}));
    }

    /** What {@code @EnableCaching} does to a bean, done here so that the peer can be replaced while running. */
    private static Peer proxy(CacheManager manager, CacheablePeer peer) {
        CacheInterceptor caching = new CacheInterceptor();
        caching.setCacheOperationSource(new AnnotationCacheOperationSource());
        caching.setCacheManager(manager);
        caching.setErrorHandler(new LoggingCacheErrorHandler());
        caching.afterSingletonsInstantiated();
        ProxyFactory factory = new ProxyFactory(peer);
        factory.addAdvice(caching);
        return (Peer) factory.getProxy();
    }
}
