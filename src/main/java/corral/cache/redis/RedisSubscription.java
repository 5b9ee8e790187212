package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.Scheduler;
import corral.cache.StoreException;
import java.time.Duration;
import java.util.function.Consumer;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/**
 * Stays subscribed to a channel, and pings Redis every second so that an idle instance also notices an outage
 * and its end. The container is not a bean, because as one it would fail start-up while Redis is down.
 */
final class RedisSubscription implements AutoCloseable {

    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

    private final RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    private final StringRedisTemplate redis;
    private final RedisBreaker breaker;
    private final Scheduler scheduler;
    private volatile Scheduler.Timer timer = () -> {};

    RedisSubscription(RedisConnectionFactory connections, RedisBreaker breaker, Scheduler scheduler) {
        this.redis = new StringRedisTemplate(connections);
        this.breaker = breaker;
        this.scheduler = scheduler;
        container.setConnectionFactory(connections);
        // The default starts a thread per message. The listener does not block.
        container.setTaskExecutor(new SyncTaskExecutor());
        container.afterPropertiesSet();
    }

    void listen(String channel, Consumer<String> listener) {
        container.addMessageListener(
                (message, pattern) -> listener.accept(new String(message.getBody(), UTF_8)), new ChannelTopic(channel));
        // Until the first connection is made, callers try in turn under one lock. Connect now, or open the
        // breaker trying, so that requests never queue there.
        while (!ping() && !breaker.condition().isDegraded()) {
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
        if (ping() && !container.isListening()) {
            try {
                container.stop(); // A failed start still counts as started.
                container.start();
            } catch (RuntimeException notYet) {
                // The sweep carries invalidations until the next try.
            }
        }
    }

    private boolean ping() {
        try {
            breaker.call(() -> String.valueOf(redis.execute((RedisCallback<String>) c -> String.valueOf(c.ping()))));
            return true;
        } catch (StoreException away) {
            return false;
        }
    }
}
