package corral.benchmark.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.benchmark.rig.Arena;
import corral.cache.Cache;
import corral.prices.Body;
import java.time.Duration;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Switches peers and invalidates at the same address as Corral, so that one scenario drives either. */
@Endpoint(id = "pricecache")
class PeerEndpoint {
    private final Cache.Loader<Body> loader;
    private final LettuceConnectionFactory redis;
    private volatile Peer inForce = region -> new byte[0];

    PeerEndpoint(Cache.Loader<Body> loader, LettuceConnectionFactory redis) {
        this.loader = loader;
        this.redis = redis;
    }

    Peer inForce() {
        return inForce;
    }

    /** Builds the peer anew, so it starts with nothing in memory. */
    @WriteOperation
    synchronized void change(String strategy, Duration ttl) {
        inForce.close();
        inForce = switch (strategy) {
            case "floor" -> constant(query(Arena.REGION));
            case "cacheable" -> CacheablePeer.plain(redis, ttl, this::query);
            case "cacheable-locking" -> CacheablePeer.locking(redis, ttl, this::query);
            case "redisson" -> CacheablePeer.redisson(redis, ttl, this::query);
            case "jetcache" -> new JetCachePeer(redis, ttl, this::query);
            case "caffeine" -> new CaffeinePeer(ttl, this::query);
            default -> throw new IllegalArgumentException("There is no peer called " + strategy);
        };
    }

    @DeleteOperation
    void invalidate(@Selector String region) {
        inForce.invalidate(region);
    }

    private static Peer constant(byte[] body) {
        return region -> body;
    }

    private byte[] query(String region) {
        Body body = loader.load(region);
        return (body == null ? "" : body.text()).getBytes(UTF_8);
    }
}
