package corral.benchmark.rig;

import corral.support.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;

/** A Redis server, and a connection for looking into it. */
public final class Redis implements AutoCloseable {
    private final RedisServer server = RedisServer.start();
    private final RedisClient client = RedisClient.create(RedisURI.create(server.host(), server.port()));
    private final StatefulRedisConnection<String, String> connection = client.connect();

    public RedisServer server() {
        return server;
    }

    public void flush() {
        connection.sync().flushall();
    }

    /** Redis keeps its connections and answers none of them, for this long. */
    public void freeze(Duration duration) {
        connection.sync().clientPause(duration.toMillis());
    }

    /** One field of INFO. */
    public String info(String field) {
        return connection
                .sync()
                .info()
                .lines()
                .filter(line -> line.startsWith(field + ":"))
                .map(line -> line.substring(field.length() + 1))
                .findAny()
                .orElseThrow();
    }

    @Override
    public void close() {
        client.close();
        server.close();
    }
}
