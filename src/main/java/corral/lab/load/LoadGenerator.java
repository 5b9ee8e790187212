package corral.lab.load;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/**
 * Sends GET requests on a fixed schedule, whether or not earlier ones have been answered.
 *
 * <p>A closed loop of workers stops sending while the server stalls, so a stall shows up as a few slow requests
 * and the herd never forms. Real users keep arriving. For the same reason latency runs from when a request was
 * due: if the generator itself falls behind, the delay is counted instead of hidden.
 *
 * <pre>{@code
 * Tally tally = new Tally();
 * try (LoadGenerator load = new LoadGenerator(List.of(URI.create("http://127.0.0.1:8080")))) {
 *     load.run(300, Duration.ofSeconds(20), () -> "/prices/eu", tally);
 * }
 * Duration p99 = tally.total().p99();
 * }</pre>
 */
public final class LoadGenerator implements AutoCloseable {

    private final EventLoopGroup io =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("load", true), NioIoHandler.newFactory());
    private final List<Target> targets;
    private final int maxInFlight;

    /** Allows each run 4,000 requests in flight, and each request 10 s. */
    public LoadGenerator(List<URI> targets) {
        this(targets, 4000, Duration.ofSeconds(10));
    }

    /**
     * @param targets base URIs such as {@code http://127.0.0.1:8080}, which take requests in turn
     * @param timeout runs from when a request was due, and includes connecting
     */
    public LoadGenerator(List<URI> targets, int maxInFlight, Duration timeout) {
        if (targets.isEmpty()) {
            throw new IllegalArgumentException("The load generator needs at least one target");
        }
        this.targets =
                targets.stream().map(uri -> new Target(uri, io.next(), timeout)).toList();
        this.maxInFlight = maxInFlight;
    }

    /**
     * Sends evenly spaced requests, and returns once each has been given to the listener. Interrupt the calling
     * thread to stop early. Runs may overlap, and connections stay open from one to the next.
     *
     * @param listener called on the generator's only I/O thread, so it must not block
     */
    public void run(int perSecond, Duration duration, Supplier<String> paths, Consumer<Response> listener)
            throws InterruptedException {
        runWithListeners(perSecond, duration, paths, due -> listener);
    }

    /**
     * Like {@link #run}, for a caller that must know of each request before it is answered.
     *
     * @param listeners is told when a request was due, just before it is sent, and returns that request's listener
     */
    public void runWithListeners(
            int perSecond, Duration duration, Supplier<String> paths, LongFunction<Consumer<Response>> listeners)
            throws InterruptedException {
        if (perSecond < 1) {
            throw new IllegalArgumentException("The rate must be at least 1 request per second, not " + perSecond);
        }
        Semaphore inFlight = new Semaphore(maxInFlight);
        long requests = duration.toMillis() * perSecond / 1000;
        long start = System.nanoTime();
        for (long i = 0; i < requests; i++) {
            long due = start + (long) (i * 1e9 / perSecond);
            sleepUntil(due);
            String path = paths.get();
            Consumer<Response> listener = listeners.apply(due);
            if (inFlight.tryAcquire()) {
                targets.get((int) (i % targets.size())).get(path, due, response -> {
                    try {
                        listener.accept(response);
                    } finally {
                        inFlight.release();
                    }
                });
            } else {
                io.execute(() -> listener.accept(Response.failed(path, due, Response.NOT_SENT)));
            }
        }
        // Every request ends by its timeout, and the empty task queues behind the last refusal.
        inFlight.acquire(maxInFlight);
        io.submit(() -> {}).await();
    }

    /** Sends one request now, to the target whose turn it is, for callers that keep a schedule of their own. */
    public void send(int turn, String path, long dueNanos, Consumer<Response> listener) {
        targets.get(turn % targets.size()).get(path, dueNanos, listener);
    }

    /** Thread.sleep rounds to milliseconds on Java 17, which is more than a cache hit takes. */
    private static void sleepUntil(long due) throws InterruptedException {
        do {
            LockSupport.parkNanos(due - System.nanoTime());
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        } while (due - System.nanoTime() > 0);
    }

    @Override
    public void close() {
        io.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
