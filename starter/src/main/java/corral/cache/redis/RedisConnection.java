package corral.cache.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.Scheduler;
import corral.cache.UnsupportedVersionException;
import corral.cache.internal.DependencyState;
import corral.cache.internal.Durations;
import corral.cache.internal.StoreException;
import corral.cache.internal.Warnings;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisNoScriptException;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * The caches' own way to Redis: one connection for commands and one for messages. It connects at start-up, or when
 * the first cache subscribes. After that only a timer does, so a request never waits for it, and start-up does not need Redis.
 */
public final class RedisConnection {

    private static final Logger log = LoggerFactory.getLogger(RedisConnection.class);
    private static final Duration CHECK_EVERY = Duration.ofSeconds(1);

    private static final Pattern VERSION = Pattern.compile("redis_version:((\\d{1,4})\\.(\\d{1,4})[.\\d]*)");

    /** What start-up allows for loading Lettuce's classes, on top of the time to connect. */
    private static final Duration WARM_UP = Duration.ofSeconds(2);

    final LargeEntries large = new LargeEntries(this);

    /** It is not asked until a cache needs it, because a host that Corral does not serve may have no Redis. */
    private final Supplier<RedisTarget> target;

    private final Scheduler scheduler;
    private final RedisHealth health = new RedisHealth();
    private final Subscription subscription = new Subscription(health);

    private final Warnings warnings = new Warnings();
    private final Window window = new Window();
    private final Reclaimer reclaimer = new Reclaimer(this);

    private boolean stopped;
    private @Nullable RedisClients clients;
    private List<Scheduler.Timer> timers = List.of();
    private volatile RedisClients.@Nullable Commands commands;

    /** Whether the last command to end was met by silence, as opposed to a reply or a rejection by Lettuce. */
    private volatile boolean timedOut;

    /** Whether a command has failed since the last check. */
    private volatile boolean hasFailed;

    /** Whether the server has refused a script for keys in different slots, as one endpoint for several shards does. */
    private volatile boolean foundShards;

    /** Whether the host names no Redis, and nothing has ever answered at the default address. */
    private volatile boolean absent;

    private boolean hasFoundServer;
    private volatile @Nullable String tooOld;

    /** Whether any cache needs Redis yet. Until one does, nothing connects. */
    private volatile boolean wanted;

    public RedisConnection(Supplier<RedisTarget> target, Scheduler scheduler) {
        this.target = SingletonSupplier.of(target)::obtain;
        this.scheduler = scheduler;
    }

    /** Tries to connect, and returns the address. It throws if Redis is too old or is not the host's, but not if it is away. */
    public String checkServer() {
        RedisTarget known = target.get();
        wanted = true;
        // On another thread, so that a silent Redis cannot hold start-up for long.
        Throwable refusal = CompletableFuture.runAsync(
                        () -> connectAndCheck(known), task -> new Thread(task, "corral-connect").start())
                .handle((done, failure) -> failure == null ? null : failure.getCause())
                .completeOnTimeout(null, known.connectTimeout().plus(WARM_UP).toNanos(), NANOSECONDS)
                .join();
        if (refusal != null) {
            ReflectionUtils.rethrowRuntimeException(refusal);
        }
        return known.address();
    }

    private void connectAndCheck(RedisTarget known) {
        startUnlessStopped();
        String refusal = tooOld;
        if (refusal != null) {
            throw new UnsupportedVersionException(refusal);
        }
        String key = known.unsure() == null ? null : SameServerCheck.writeKey(known.unsure());
        if (key != null) {
            // Redis may have come up only just now.
            check();
            SameServerCheck.findKey(key, known, commands, health.state().cause());
        }
    }

    public RedisHealth health() {
        return health;
    }

    /** Makes the first attempt to connect, if a cache needs Redis. It also undoes {@link #stop}. */
    public synchronized void start() {
        stopped = false;
        if (clients == null && wanted) {
            clients = new RedisClients(target.get());
            check();
            timers = List.of(
                    scheduler.every(CHECK_EVERY, this::check),
                    scheduler.every(Duration.ofSeconds(1), reclaimer::runForASecond));
        }
    }

    public synchronized void stop() {
        stopped = true;
        timers.forEach(Scheduler.Timer::cancel);
        disconnect();
        if (clients != null) {
            clients.close();
            clients = null;
        }
    }

    int database() {
        return target.get().database();
    }

    /** If so, a script may use only keys that have the same hash tag. */
    boolean isSharded() {
        return foundShards || target.get().isCluster();
    }

    String ownChannel() {
        return subscription.ownChannel;
    }

    boolean isAbsent() {
        return absent;
    }

    Reclaimer reclaimer() {
        return reclaimer;
    }

    /** @param listeners by channel */
    synchronized void subscribe(Map<String, Consumer<String>> listeners) {
        listeners.forEach(subscription::add);
        wanted = true;
        if (clients != null && commands != null) {
            subscription.check(clients);
        } else {
            startUnlessStopped();
        }
    }

    /**
     * An argument is sent as it is if it is bytes, and otherwise as text. An interrupt does not end the wait.
     *
     * @param reader if it throws, that is Redis's failure like any other, and never the caller's
     */
    <T> T run(Script script, Function<Reply, T> reader, List<String> keys, Object... arguments) {
        try {
            return start(script, reader, keys, arguments).join();
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof StoreException away ? away : failure;
        }
    }

    /** Like {@link #run}, but it does not wait. The future ends on the connection's thread, which must not be blocked. */
    <T> CompletableFuture<T> runLater(Script script, Function<Reply, T> reader, List<?> keys, Object... arguments) {
        return window.send(() -> start(script, reader, keys, arguments));
    }

    /** Like {@link #runLater}, but it is sent at once. The caller must bound how many it starts. */
    <T> CompletableFuture<T> start(Script script, Function<Reply, T> reader, List<?> keys, Object... arguments) {
        RedisClients.Commands connection = commands;
        return connection == null || !health.allowsCommand()
                ? CompletableFuture.failedFuture(new StoreException(null))
                : sendTimed(connection, script, target.get().timeout(), reader, keys, arguments);
    }

    /** Like {@link #start}, but it is sent even if the breaker is open, and its reply closes that. */
    <T> CompletableFuture<T> probe(
            Script script, Duration atMost, Function<Reply, T> reader, List<?> keys, Object... arguments) {
        RedisClients.Commands connection = commands;
        Function<Reply, T> closing = reply -> {
            health.connected();
            return reader.apply(reply);
        };
        return connection == null
                ? CompletableFuture.failedFuture(new StoreException(null))
                : sendTimed(
                        connection, script, Durations.min(atMost, target.get().timeout()), closing, keys, arguments);
    }

    CompletableFuture<?> publish(String channel, String message) {
        RedisClients.Commands connection = commands;
        if (connection == null) {
            return CompletableFuture.failedFuture(new StoreException(null));
        }
        return connection
                .async()
                .publish(channel.getBytes(UTF_8), message.getBytes(UTF_8))
                .toCompletableFuture()
                .whenComplete((listeners, failure) -> {
                    if (failure == null || failure instanceof RedisCommandExecutionException) {
                        health.published(failure == null ? "" : String.valueOf(failure.getMessage()));
                    }
                });
    }

    /** In a Cluster it goes from one primary to the next. Its failure is not a matter for health. */
    KeyScanCursor<byte[]> scan(ScanCursor cursor, ScanArgs arguments) {
        RedisClients.Commands connection = commands;
        if (connection == null) {
            throw new StoreException(null);
        }
        try {
            return connection
                    .async()
                    .scan(cursor, arguments)
                    .toCompletableFuture()
                    .orTimeout(target.get().timeout().toNanos(), NANOSECONDS)
                    .join();
        } catch (RuntimeException failure) {
            throw new StoreException(failure);
        }
    }

    void runWithoutWaiting(Script script, List<String> keys, Object... arguments) {
        RedisClients.Commands connection = commands;
        if (connection != null && !health.isBreakerOpen()) {
            var unused = send(connection.async(), script, keys, arguments).whenComplete((reply, failure) -> {
                if (failure != null && isAcrossShards(failure)) {
                    foundShards = true;
                }
            });
        }
    }

    private <T> CompletableFuture<T> sendTimed(
            RedisClients.Commands connection,
            Script script,
            Duration timeout,
            Function<Reply, T> reader,
            List<?> keys,
            Object[] arguments) {
        CompletableFuture<List<?>> sent = CompletableFuture.completedFuture(connection.async())
                .thenCompose(redis -> send(redis, script, keys, arguments));
        try {
            Future<?> timer = connection
                    .timer()
                    .schedule(() -> sent.completeExceptionally(new TimeoutException()), timeout.toNanos(), NANOSECONDS);
            var unused = sent.whenComplete((any, anyFailure) -> timer.cancel(false));
        } catch (RejectedExecutionException stopped) {
            sent.completeExceptionally(stopped);
        }
        return sent.handle((reply, failure) -> {
            if (reply == null) {
                throw failed(script, Objects.requireNonNull(failure));
            }
            return answered(script, reader, reply);
        });
    }

    private <T> T answered(Script script, Function<Reply, T> reader, List<?> reply) {
        timedOut = false;
        try {
            T read = reader.apply(new Reply(reply));
            health.answered(script);
            return read;
        } catch (RuntimeException unreadable) {
            health.refused(script, "It has sent a reply that cannot be read.");
            throw new StoreException(unreadable);
        }
    }

    private StoreException failed(Script script, Throwable failure) {
        timedOut = failure instanceof TimeoutException;
        hasFailed = true;
        if (!(failure.getCause() instanceof RedisCommandExecutionException error)) {
            health.silent(failure);
        } else if (isAcrossShards(failure)) {
            foundShards = true;
            health.gaveUp();
        } else {
            health.refused(script, String.valueOf(error.getMessage()));
        }
        return new StoreException(DependencyState.rootOf(failure));
    }

    private static boolean isAcrossShards(Throwable failure) {
        return String.valueOf(DependencyState.rootOf(failure).getMessage()).contains("CROSSSLOT");
    }

    private static CompletableFuture<List<?>> send(
            RedisScriptingAsyncCommands<byte[], byte[]> redis, Script script, List<?> keys, Object[] arguments) {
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
        if (health.foundReplica() || ((timedOut || clients.looksForPrimary()) && health.isBreakerOpen())) {
            disconnect();
        }
        try {
            if (hasFailed) {
                hasFailed = false;
                clients.lookAtTopology();
            }
            if (commands == null) {
                commands = checked(clients.connect());
                noteWhetherAbsent(null);
                health.connected();
            }
        } catch (RuntimeException failure) {
            noteWhetherAbsent(failure);
            health.cannotConnect(failure);
            return;
        }
        subscription.check(clients);
    }

    private void noteWhetherAbsent(@Nullable RuntimeException failure) {
        hasFoundServer |= failure == null || !(DependencyState.rootOf(failure) instanceof ConnectException);
        boolean wasAbsent = absent;
        absent = !hasFoundServer && !target.get().isNamed();
        if (absent && !wasAbsent) {
            log.warn(
                    "The application names no Redis, and there is none at {}. Corral takes this for the only instance,"
                            + " and keeps values in its memory for their full TTL",
                    target.get().address());
        }
    }

    private synchronized void startUnlessStopped() {
        if (!stopped) {
            start();
        }
    }

    /** A server that will not say its version, as under a strict ACL, is taken to be new enough. */
    private RedisClients.Commands checked(RedisClients.Commands fresh) {
        String info = fresh.async()
                .info("server")
                .toCompletableFuture()
                .exceptionally(failure -> {
                    if (failure instanceof RedisCommandExecutionException) {
                        warnings.once(
                                "Redis refuses INFO, so Corral cannot tell when it has restarted or failed over. If"
                                        + " that loses an eviction, the old value can come back. Allow INFO in the ACL.");
                    }
                    return "";
                })
                .completeOnTimeout("", target.get().timeout().toNanos(), NANOSECONDS)
                .join();
        Matcher version = VERSION.matcher(info);
        if (version.find() && Integer.parseInt(version.group(2)) * 100 + Integer.parseInt(version.group(3)) < 602) {
            fresh.connection().close();
            String refusal = "Corral needs Redis 6.2 or later, and the server at %s is %s."
                    .formatted(target.get().address(), version.group(1));
            tooOld = refusal;
            throw new UnsupportedVersionException(refusal);
        }
        return fresh;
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
