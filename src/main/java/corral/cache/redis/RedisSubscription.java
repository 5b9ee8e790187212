package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.Scheduler;
import corral.cache.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/**
 * Stays subscribed to the fleet's channel, and probes Redis every second so that an idle instance also notices
 * an outage and its end. The container is not a bean, because as one it would fail start-up while Redis is down.
 */
final class RedisSubscription implements AutoCloseable {

    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

    /** Refused whenever a real write would be, and stores nothing, because its key never exists. */
    private static final RedisScript<String> EMPTY_WRITE =
            RedisScript.of("redis.call('SET', KEYS[1], '', 'XX') return 'accepted'", String.class);

    private final RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    private final LettuceConnectionFactory connections;
    private final StringRedisTemplate redis;
    private final String channel;
    private final RedisBreaker breaker;
    private final Scheduler scheduler;
    private volatile Scheduler.Timer timer = () -> {};

    RedisSubscription(LettuceConnectionFactory connections, RedisKeys keys, RedisBreaker breaker, Scheduler scheduler) {
        this.connections = connections;
        this.redis = new StringRedisTemplate(connections);
        this.channel = keys.channel();
        this.breaker = breaker;
        this.scheduler = scheduler;
        container.setConnectionFactory(connections);
        // The default starts a thread per message. The listener does not block.
        container.setTaskExecutor(new SyncTaskExecutor());
        container.afterPropertiesSet();
    }

    void listen(Consumer<String> listener) {
        container.addMessageListener(
                (message, pattern) -> listener.accept(new String(message.getBody(), UTF_8)), new ChannelTopic(channel));
        // Until the first connection is made, callers try in turn under one lock. Connect now, or open the
        // breaker trying, so that requests never queue there.
        while (!probe() && !breaker.condition().isDegraded()) {
            scheduler.sleep(Duration.ofMillis(10));
        }
        check();
        timer = scheduler.every(CHECK_EVERY, this::check);
    }

    @Override
    public void close() throws Exception {
        timer.cancel();
        container.destroy();
    }

    private void check() {
        try {
            if (breaker.foundReplica()) {
                // After a failover behind one host name, only a new connection finds the new primary.
                connections.resetConnection();
            }
            if (probe()) {
                if (!container.isListening()) {
                    container.stop(); // A failed start still counts as started.
                    container.start();
                }
                if (breaker.condition().isDegraded()) {
                    breaker.call(() -> redis.execute(EMPTY_WRITE, List.of(channel)));
                    breaker.wrote();
                }
            } else if (breaker.isOpen() && isSilent()) {
                // A host that vanishes closes no connection, and Lettuce would keep them until TCP gives up.
                connections.resetConnection();
                container.stop();
            }
        } catch (RuntimeException notYet) {
            // The sweep carries invalidations until the next check.
        }
    }

    /**
     * Asks past the breaker, and takes only a timeout for a yes. A rejection means that Lettuce is connecting, as
     * it does to a Cluster node on first use, and a reset would make it start again for ever.
     */
    private boolean isSilent() {
        try {
            redis.hasKey(channel);
            return false;
        } catch (RuntimeException failure) {
            return failure instanceof QueryTimeoutException;
        }
    }

    /** Not PING, which in a Cluster goes to every node and fails if any is down. */
    private boolean probe() {
        try {
            breaker.call(() -> redis.hasKey(channel));
            return true;
        } catch (StoreException away) {
            return false;
        }
    }
}
