package corral.cache.redis;

import corral.cache.internal.DependencyState;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The connection for messages. If Redis refuses a channel, it asks again on the same connection. Meanwhile each read
 * asks the log for changes. {@link RedisConnection} calls it under its own lock.
 */
final class Subscription {

    /** If Redis as a whole is away, the commands show it sooner than this, and it is reported as an outage. */
    private static final int FAILURES_BEFORE_REPORT = 5;

    /** Nothing is sent on it. That it has a listener tells other instances that this one's leases are alive. */
    final String ownChannel = "corral:alive:" + Long.toHexString(new SecureRandom().nextLong());

    private final RedisHealth health;
    private final Map<String, List<Consumer<String>>> listeners = new ConcurrentHashMap<>();
    private @Nullable StatefulRedisPubSubConnection<String, String> connection;
    private int failures;

    Subscription(RedisHealth health) {
        this.health = health;
    }

    /** The listener runs on Lettuce's thread, and must not block. */
    void add(String channel, Consumer<String> listener) {
        listeners
                .computeIfAbsent(channel, unused -> new CopyOnWriteArrayList<>())
                .add(listener);
    }

    void check(RedisClients clients) {
        if (listeners.isEmpty() || health.isBreakerOpen()) {
            return;
        }
        try {
            if (connection == null) {
                connection = clients.connectForMessages();
                connection.addListener(new RedisPubSubAdapter<>() {
                    @Override
                    public void message(String channel, String message) {
                        listeners.getOrDefault(channel, List.of()).forEach(listener -> listener.accept(message));
                    }
                });
                // If Redis refuses this one, a killed instance's leases simply run out.
                var unused = connection.async().subscribe(ownChannel);
            }
            // Subscribing again changes nothing, and shows that the connection is alive and still allowed.
            connection.sync().subscribe(listeners.keySet().toArray(String[]::new));
            failures = 0;
            health.subscribed("");
        } catch (RuntimeException failure) {
            Throwable cause = DependencyState.rootOf(failure);
            boolean refused = cause instanceof RedisCommandExecutionException;
            if (!refused) {
                close();
            }
            if (refused || ++failures >= FAILURES_BEFORE_REPORT) {
                health.subscribed(String.valueOf(cause.getMessage()));
            }
        }
    }

    void close() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
