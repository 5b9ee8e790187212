package corral.cache;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The cache's only source of time, chance and threads, so that a test can supply all three. */
public interface Scheduler {

    @FunctionalInterface
    interface Timer {
        void cancel();
    }

    /** A monotonic clock, whose origin means nothing. The cache never reads a wall clock. */
    default Duration now() {
        return Duration.ofNanos(nanoTime());
    }

    /** The same clock as a plain number, so that a hit allocates nothing. */
    long nanoTime();

    /** A draw from [0, 1). */
    double random();

    /** Starts the task on another thread, or returns false if none is free. */
    boolean tryRun(Runnable task);

    /** Runs a short task on one of a few threads, in its turn. If too many are queued, it runs on this thread. */
    void queue(Runnable task);

    /** Runs a task that does not block, once. */
    Timer after(Duration delay, Runnable task);

    /** Repeats the task with this pause before each run. */
    Timer every(Duration pause, Runnable task);

    /** Returns whether the future ended in time. Throws {@link UnavailableException} if interrupted. */
    boolean await(Future<?> future, Duration timeout);

    /** Waits for Redis or for other instances, even if interrupted. The future ends soon by itself. */
    default <T extends @Nullable Object> T join(CompletableFuture<T> future) {
        return future.join();
    }

    default void sleep(Duration duration) {
        await(new CompletableFuture<Void>(), duration);
    }
}
