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
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** JetCache with Caffeine over Redis, local copies kept in step, penetration protection and auto refresh. */
public final class JetCachePeer {
    private JetCachePeer() {}

    static Peer of(LettuceConnectionFactory redis, Duration ttl, Function<String, byte[]> query) {
        RedisClient client = client(redis);
        SimpleCacheManager manager = new SimpleCacheManager();
        CacheBuilder remote = remote(client).asyncResultTimeoutInMillis(redis.getTimeout());
        CacheBuilderTemplate levels = new CacheBuilderTemplate(
                true,
                Map.of(
                        CacheConsts.DEFAULT_AREA,
                        CaffeineCacheBuilder.createCaffeineCacheBuilder().limit(10_000)),
                Map.of(CacheConsts.DEFAULT_AREA, remote));
        levels.getCacheMonitorInstallers().add(new NotifyMonitorInstaller(area -> remote));
        manager.setCacheBuilderTemplate(levels);
        Cache<String, byte[]> cache = manager.getOrCreateCache(QuickConfig.newBuilder("prices")
                .cacheType(CacheType.BOTH)
                .syncLocal(true)
                .expire(ttl.plus(Peer.STALE))
                .refreshPolicy(RefreshPolicy.newPolicy(ttl.toMillis(), MILLISECONDS)
                        .refreshLockTimeout(Peer.LOCK_TTL.toMillis(), MILLISECONDS)
                        .stopRefreshAfterLastAccess(Peer.STALE.toMillis(), MILLISECONDS))
                .loader((String region) -> query.apply(region))
                .build());
        return new Peer(
                cache::get,
                cache::remove,
                () -> List.<Runnable>of(manager::close, client::shutdown).forEach(Runnable::run));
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
}
