package corral.lab;

import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Component;

/** The fleet's Redis. */
@Component
class Redis {

    private final StringRedisTemplate redis;

    Redis(LettuceConnectionFactory connections, StringRedisTemplate redis) {
        // A shared connection waits up to 30 s to reconnect, and would report an outage that is over.
        connections.setShareNativeConnection(false);
        this.redis = redis;
    }

    boolean answers() {
        try {
            redis.execute(RedisConnection::ping, true);
            return true;
        } catch (DataAccessException away) {
            return false;
        }
    }

    /** Deletes the cache's keys, and no others. */
    void flush() {
        redis.delete(redis.keys("corral:*"));
    }
}
