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
public class CacheablePeer {
    private final Function<String, byte[]> query;

    CacheablePeer(Function<String, byte[]> query) {
        this.query = query;
    }

    /** As a tutorial has it: no {@code sync}, and a put does not wait for Redis. */
    static Peer plain(RedisConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        CacheablePeer cached = proxy(RedisCacheWriter.nonLockingRedisCacheWriter(redis), ttl, query);
        return new Peer(cached::getWithoutSync, cached::invalidate, () -> {});
    }

    static Peer immediate(RedisConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        return withSync(
                proxy(RedisCacheWriter.create(redis, options -> options.immediateWrites()), ttl, query), () -> {});
    }

    /** By default the lock never expires, so a dead holder would stop the cache for good. */
    static Peer locking(RedisConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        RedisCacheWriter writer = RedisCacheWriter.create(
                redis,
                options -> options.immediateWrites()
                        .enableLocking(lock -> lock.sleepTime(Duration.ofMillis(10))
                                .lockTimeout(RedisCacheWriter.TtlFunction.just(Peer.LOCK_TTL))));
        return withSync(proxy(writer, ttl, query), () -> {});
    }

    /** By default a dead holder's lock lasts 30 s, and a command is tried five times, for 3 s each. */
    static Peer redisson(LettuceConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        Config config = redissonAt(redis).setLockWatchdogTimeout(Peer.LOCK_TTL.toMillis());
        config.useSingleServer().setTimeout((int) redis.getTimeout()).setRetryAttempts(0);
        RedissonClient client = Redisson.create(config);
        var manager = new RedissonSpringCacheManager(client, Map.of("prices", new CacheConfig(ttl.toMillis(), 0)));
        return withSync(proxy(manager, query), client::shutdown);
    }

    public static Config redissonAt(LettuceConnectionFactory redis) {
        Config config = new Config();
        config.useSingleServer().setAddress("redis://" + redis.getHostName() + ":" + redis.getPort());
        return config;
    }

    @Cacheable(cacheNames = "prices", sync = true)
    public byte[] get(String region) {
        return query.apply(region);
    }

    @Cacheable("prices")
    public byte[] getWithoutSync(String region) {
        return query.apply(region);
    }

    @CacheEvict("prices")
    public void invalidate(String region) {}

    private static Peer withSync(CacheablePeer cached, Runnable close) {
        return new Peer(cached::get, cached::invalidate, close);
    }

    private static CacheablePeer proxy(RedisCacheWriter writer, Duration ttl, Function<String, byte[]> query) {
        RedisCacheConfiguration bytes = RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(ttl)
                .serializeValuesWith(RedisSerializationContext.SerializationPair.byteArray());
        return proxy(RedisCacheManager.builder(writer).cacheDefaults(bytes).build(), query);
    }

    /** What {@code @EnableCaching} does to a bean, done here so that the peer can be replaced while running. */
    private static CacheablePeer proxy(CacheManager manager, Function<String, byte[]> query) {
        CacheInterceptor caching = new CacheInterceptor();
        caching.setCacheOperationSource(new AnnotationCacheOperationSource());
        caching.setCacheManager(manager);
        caching.setErrorHandler(new LoggingCacheErrorHandler());
        caching.afterSingletonsInstantiated();
        ProxyFactory factory = new ProxyFactory(new CacheablePeer(query));
        factory.addAdvice(caching);
        return (CacheablePeer) factory.getProxy();
    }
}
