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
import com.alicp.jetcache.support.JavaValueDecoder;
import com.alicp.jetcache.support.JavaValueEncoder;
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
final class JetCachePeer<V> implements Peer {
    private final RedisClient client;
    private final SimpleCacheManager manager = new SimpleCacheManager();
    private final Cache<String, V> cache;
    private final Function<V, byte[]> toBody;

    @SuppressWarnings("unchecked") // JetCacheCodec implements the raw RedisCodec
    JetCachePeer(
            String name,
            LettuceConnectionFactory redis,
            Duration ttl,
            Function<String, V> query,
            Function<V, byte[]> toBody) {
        this.toBody = toBody;
        client = RedisClient.create(redis.getClientResources(), RedisURI.create(redis.getHostName(), redis.getPort()));
        client.setOptions(ClientOptions.builder()
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .build());
        CacheBuilder remote = RedisLettuceCacheBuilder.createRedisLettuceCacheBuilder()
                .redisClient(client)
                .pubSubConnection(client.connectPubSub(new JetCacheCodec()))
                .asyncResultTimeoutInMillis(redis.getTimeout())
                .broadcastChannel(name)
                .keyPrefix(name + ":")
                .valueEncoder(JavaValueEncoder.INSTANCE)
                .valueDecoder(JavaValueDecoder.INSTANCE);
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

    @Override
    public byte[] get(String region) {
        return toBody.apply(cache.get(region));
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
