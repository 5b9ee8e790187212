package corral.benchmark.peer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheBuilder;
import com.alicp.jetcache.RefreshPolicy;
import com.alicp.jetcache.SimpleCacheManager;
import com.alicp.jetcache.anno.CacheConsts;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.embedded.CaffeineCacheBuilder;
import com.alicp.jetcache.redis.lettuce.JetCacheCodec;
import com.alicp.jetcache.redis.lettuce.RedisLettuceCacheBuilder;
import com.alicp.jetcache.support.Kryo5ValueDecoder;
import com.alicp.jetcache.support.Kryo5ValueEncoder;
import com.alicp.jetcache.template.CacheBuilderTemplate;
import com.alicp.jetcache.template.NotifyMonitorInstaller;
import com.alicp.jetcache.template.QuickConfig;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** JetCache with Caffeine over Redis, local copies kept in step, penetration protection and auto refresh. */
public final class JetCachePeer implements Peer {
    private final RedisClient client;
    private final SimpleCacheManager manager = new SimpleCacheManager();
    private final Cache<String, byte[]> cache;

    JetCachePeer(LettuceConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        client = client(redis);
        CacheBuilder remote = remote(client).asyncResultTimeoutInMillis(redis.getTimeout());
        CacheBuilderTemplate levels = new CacheBuilderTemplate(
                true,
                Map.of(
                        CacheConsts.DEFAULT_AREA,
                        CaffeineCacheBuilder.createCaffeineCacheBuilder().limit(10_000)),
                Map.of(CacheConsts.DEFAULT_AREA, remote));
        levels.getCacheMonitorInstallers().add(new NotifyMonitorInstaller(area -> remote));
        manager.setCacheBuilderTemplate(levels);
        cache = manager.getOrCreateCache(QuickConfig.newBuilder("prices")
                .cacheType(CacheType.BOTH)
                .syncLocal(true)
                .expire(ttl.plus(STALE))
                .refreshPolicy(RefreshPolicy.newPolicy(ttl.toMillis(), MILLISECONDS)
                        .refreshLockTimeout(LOCK_TTL.toMillis(), MILLISECONDS)
                        .stopRefreshAfterLastAccess(STALE.toMillis(), MILLISECONDS))
                .loader((String region) -> query.apply(region))
                .build());
    }

    public static RedisClient client(LettuceConnectionFactory redis) {
        RedisClient client =
                RedisClient.create(redis.getClientResources(), RedisURI.create(redis.getHostName(), redis.getPort()));
        client.setOptions(ClientOptions.builder()
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .build());
        return client;
    }

    /** The level in Redis, with the channel that keeps the local copies in step. */
    @SuppressWarnings("unchecked") // JetCacheCodec implements the raw RedisCodec
    public static RedisLettuceCacheBuilder.RedisLettuceCacheBuilderImpl remote(RedisClient client) {
        return RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                .redisClient(client)
                .pubSubConnection(client.connectPubSub(new JetCacheCodec()))
                .broadcastChannel("jetcache")
                .keyPrefix("jetcache:")
                .valueEncoder(Kryo5ValueEncoder.INSTANCE)
                .valueDecoder(Kryo5ValueDecoder.INSTANCE);
    }

    @Override
    public byte[] get(String region) {
        return cache.get(region);
    }

    @Override
    public void invalidate(String region) {
        cache.remove(region);
    }

    @Override
    public void close() {
        manager.close();
        client.shutdown();
    }
}
