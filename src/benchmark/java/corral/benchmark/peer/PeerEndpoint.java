package corral.benchmark.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.benchmark.rig.Arena;
import corral.cache.Cache;
import corral.prices.Body;
import java.io.IOException;
import java.time.Duration;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

/** Switches peers and invalidates at the same address as Corral, so that one scenario drives either. */
@Endpoint(id = "pricecache")
class PeerEndpoint {
    private final Cache.Loader<Body> loader;
    private final LettuceConnectionFactory redis;
    private final JdbcTemplate jdbc;
    private final String sql;
    private volatile Peer inForce = Peer.constant(new byte[0]);

    PeerEndpoint(Cache.Loader<Body> loader, LettuceConnectionFactory redis, JdbcTemplate jdbc) throws IOException {
        this.jdbc = jdbc;
        this.sql = new ClassPathResource("corral/prices/prices.sql")
                .getContentAsString(UTF_8)
                .replace(":spellings", "?");
        this.loader = loader;
        this.redis = redis;
    }

    Peer inForce() {
        return inForce;
    }

    /** Builds the peer anew, so it starts with nothing in memory. */
    @WriteOperation
    synchronized void change(String strategy, Duration ttl) {
        inForce.close().run();
        inForce = switch (strategy) {
            case "floor" -> Peer.constant(query(Arena.REGION));
            case "plain" -> CacheablePeer.plain(redis, ttl, this::plainQuery);
            case "cacheable" -> CacheablePeer.immediate(redis, ttl, this::query);
            case "cacheable-locking" -> CacheablePeer.locking(redis, ttl, this::query);
            case "redisson" -> CacheablePeer.redisson(redis, ttl, this::query);
            case "jetcache" -> JetCachePeer.of(redis, ttl, this::query);
            case "caffeine" -> CaffeinePeer.of(ttl, this::query);
            default -> throw new IllegalArgumentException("There is no peer called " + strategy);
        };
    }

    @DeleteOperation
    void invalidate(@Selector String region) {
        inForce.invalidate().accept(region);
    }

    /** The same SQL with no deadline or other setting, which the driver prepares by itself. */
    private byte[] plainQuery(String region) {
        return JsonMapper.shared().writeValueAsBytes(jdbc.queryForList(sql, region));
    }

    private byte[] query(String region) {
        Body body = loader.load(region);
        return (body == null ? "" : body.text()).getBytes(UTF_8);
    }
}
