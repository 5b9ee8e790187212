package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.Scheduler;
import corral.cache.internal.DependencyState;
import corral.cache.internal.StoreException;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The caches' own way to Redis: one connection for commands and one for messages. It connects when the first cache
 * subscribes. After that only a timer does, so a request never waits for it, and start-up does not need Redis.
 */
public final class RedisConnection {

    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

    private final Supplier<RedisClients> newClients;
    private final int database;
    private final boolean cluster;
    private final Duration timeout;
    private final Scheduler scheduler;
    private final RedisHealth health = new RedisHealth();
    private final Subscription subscription = new Subscription(health);

    private boolean stopped;
    private @Nullable RedisClients clients;
    private Scheduler.Timer timer = () -> {};
    private volatile RedisClients.@Nullable Commands commands;

    /** Whether the last command to end was met by silence, as opposed to a reply or a rejection by Lettuce. */
    private volatile boolean timedOut;

    public RedisConnection(RedisTarget target, Scheduler scheduler) {
        this.newClients = () -> new RedisClients(target);
        this.database = target.database();
        this.cluster = target.isCluster();
        this.timeout = target.timeout();
        this.scheduler = scheduler;
    }

    public RedisHealth health() {
        return health;
    }

    /** Undoes {@link #stop}. */
    public synchronized void start() {
        stopped = false;
        if (clients == null && subscription.hasListeners()) {
            clients = newClients.get();
            check();
            timer = scheduler.every(CHECK_EVERY, this::check);
        }
    }

    public synchronized void stop() {
        stopped = true;
        timer.cancel();
        disconnect();
        if (clients != null) {
            clients.close();
            clients = null;
        }
    }

    int database() {
        return database;
    }

    boolean isCluster() {
        return cluster;
    }

    String ownChannel() {
        return subscription.ownChannel;
    }

    synchronized void subscribe(String channel, Consumer<String> listener) {
        subscription.add(channel, listener);
        if (clients != null && commands != null) {
            subscription.check(clients);
        } else if (!stopped) {
            start();
        }
    }

    /** An argument is sent as it is if it is bytes, and otherwise as text. */
    Reply run(Script script, List<String> keys, Object... arguments) {
        RedisClients.Commands connection = commands;
        if (connection == null || !health.allowsCommand()) {
            throw new StoreException(null);
        }
        try {
            List<?> reply = send(connection.async(), script, keys, arguments).get(timeout.toNanos(), NANOSECONDS);
            timedOut = false;
            health.answered(script);
            return new Reply(reply);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            health.gaveUp();
            throw new StoreException(interrupted);
        } catch (ExecutionException | TimeoutException | RuntimeException failure) {
            timedOut = failure instanceof TimeoutException;
            if (failure.getCause() instanceof RedisCommandExecutionException refusal) {
                health.refused(script, String.valueOf(refusal.getMessage()));
            } else {
                health.silent(failure);
            }
            throw new StoreException(DependencyState.rootOf(failure));
        }
    }

    void runWithoutWaiting(Script script, List<String> keys, Object... arguments) {
        RedisClients.Commands connection = commands;
        if (connection != null && !health.isBreakerOpen()) {
            var unused = send(connection.async(), script, keys, arguments);
        }
    }

    private static CompletableFuture<List<?>> send(
            RedisScriptingAsyncCommands<byte[], byte[]> redis, Script script, List<String> keys, Object[] arguments) {
        byte[][] names = bytes(keys.toArray());
        byte[][] values = bytes(arguments);
        return redis.<List<?>>evalsha(script.digest, ScriptOutputType.MULTI, names, values)
                .toCompletableFuture()
                .exceptionallyCompose(failure -> failure instanceof RedisNoScriptException
                        ? redis.<List<?>>eval(script.text, ScriptOutputType.MULTI, names, values)
                        : CompletableFuture.failedFuture(failure));
    }

    private static byte[][] bytes(Object[] items) {
        byte[][] encoded = new byte[items.length][];
        for (int i = 0; i < items.length; i++) {
            encoded[i] =
                    items[i] instanceof byte[] raw ? raw : items[i].toString().getBytes(UTF_8);
        }
        return encoded;
    }

    /** Lettuce reconnects by itself when a connection closes. This makes the first, and replaces a useless one. */
    private synchronized void check() {
        if (clients == null) {
            return;
        }
        // A host that vanishes closes no connection. And after a failover behind one host name, the old primary keeps
        // ours open as a replica. Only a new connection finds the new primary.
        if (health.foundReplica() || (timedOut && health.isBreakerOpen())) {
            disconnect();
        }
        try {
            if (commands == null) {
                commands = clients.connect();
                health.connected();
            }
        } catch (RuntimeException failure) {
            health.cannotConnect(failure);
            return;
        }
        subscription.check(clients);
    }

    private void disconnect() {
        RedisClients.Commands open = commands;
        commands = null;
        timedOut = false;
        if (open != null) {
            open.connection().close();
        }
        subscription.close();
    }
}
