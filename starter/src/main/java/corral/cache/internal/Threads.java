package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** One cache's limits on the threads that work for it and wait for it, so that it cannot starve another cache. */
final class Threads {

    /** A waiting request holds a thread and its buffers, and some must be left for hits. */
    private static final int MAX_WAITERS = 1000;

    /** Threads beyond the limiter's permits, for loads in its queue and refreshes that wait for another instance. */
    private static final int SPARE = 60;

    final Semaphore waiters = new Semaphore(MAX_WAITERS);

    /** For keys that were marked for refresh. However many there are, they leave the limiter a permit for misses. */
    final Semaphore markedRefreshes;

    private final Semaphore workers;
    private final Scheduler scheduler;
    private final Listener listener;

    Threads(CacheProperties properties, Scheduler scheduler, Listener listener) {
        this.workers = new Semaphore(properties.maxConcurrentQueries() + SPARE);
        this.markedRefreshes = new Semaphore(Math.max(1, properties.maxConcurrentQueries() - 1));
        this.scheduler = scheduler;
        this.listener = listener;
    }

    /** Starts the task on another thread, or throws {@link UnavailableException} if this cache has none free. */
    <T> CompletableFuture<T> supply(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, runnable -> {
            if (!tryRun(runnable)) {
                throw new UnavailableException(UnavailableException.Reason.BUSY);
            }
        });
    }

    /** Returns what the finished task returned, or throws what it threw. */
    static <T> T resultOf(CompletableFuture<T> finished) {
        try {
            return finished.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException thrown ? thrown : e;
        }
    }

    /** Starts the task on another thread, or returns false if this cache has none free. */
    boolean tryRun(Runnable task) {
        Runnable decorated = listener.decorate(task);
        if (!workers.tryAcquire()) {
            return false;
        }
        boolean started = scheduler.tryRun(() -> {
            try {
                decorated.run();
            } finally {
                workers.release();
            }
        });
        if (!started) {
            workers.release();
        }
        return started;
    }
}
