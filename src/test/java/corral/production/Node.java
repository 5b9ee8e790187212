package corral.production;

import static org.awaitility.Awaitility.await;

import corral.support.RedisAdmin;
import corral.support.RedisServer;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;

/** One password-protected Redis process, and the test's connection to it. */
record Node(RedisServer server, RedisAdmin admin) implements AutoCloseable {

    static final String PASSWORD = "redis-secret";

    static Node start(int port, String configuration) {
        RedisServer server = RedisServer.process(port, """
                requirepass %1$s
                masterauth %1$s
                repl-diskless-sync-delay 0
                %2$s""".formatted(PASSWORD, configuration));
        return new Node(
                server,
                new RedisAdmin(RedisURI.Builder.redis(server.host(), port)
                        .withPassword(PASSWORD.toCharArray())
                        .build()));
    }

    int port() {
        return server.port();
    }

    RedisCommands<String, String> commands() {
        return admin.commands();
    }

    void awaitReplication(String state) {
        await().atMost(Duration.ofSeconds(60))
                // Sentinel disconnects the clients of a replica that it promotes.
                .ignoreExceptionsInstanceOf(RedisException.class)
                .until(() -> commands().info("replication").contains(state));
    }

    /** SIGKILL. */
    @Override
    public void close() {
        admin.close();
        server.close();
    }
}
