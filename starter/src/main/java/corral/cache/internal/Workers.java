package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Scheduler;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One cache's limits on the threads that work for it and wait for it, so that it cannot starve another cache. */
public final class Workers {

    /** What the host's task decorators captured on a caller's thread, such as its tenant. It can be used many times. */
    public interface Context {

        /** Runs the task in that context. If a decorator throws before the task has run, it returns false instead. */
        boolean run(Runnable task);

        /** For a task that somebody is waiting for. */
        default void runAnyway(Runnable task) {
            if (!run(task)) {
                task.run();
            }
        }
    }

    /** A waiting request holds a thread and its buffers, and some must be left for hits. */
    private static final int MAX_WAITERS = 1000;

    /** Threads beyond the limiter's permits, for refreshes that are in its queue or wait for another instance. */
    private static final int SPARE = 60;

    /** A decorator is given one fixed task, and that runs whichever task is here. */
    private static final ThreadLocal<@Nullable Runnable> nextTask = new ThreadLocal<>();

    final Semaphore waiters = new Semaphore(MAX_WAITERS);
    private final Semaphore threads;
    private final Scheduler scheduler;
    private final Listener listener;
    private final Warnings warnings;

    Workers(CacheProperties properties, Scheduler scheduler, Listener listener, Warnings warnings) {
        this.threads = new Semaphore(properties.maxConcurrentQueries() + SPARE);
        this.scheduler = scheduler;
        this.listener = listener;
        this.warnings = warnings;
    }

    /** It never throws. */
    public Context captureContext() {
        Runnable decorated;
        try {
            decorated = listener.decorate(Workers::runNextTask);
        } catch (RuntimeException | Error thrown) {
            warn(thrown);
            return task -> false;
        }
        return task -> {
            AtomicBoolean started = new AtomicBoolean();
            nextTask.set(() -> {
                if (!started.getAndSet(true)) {
                    task.run();
                }
            });
            try {
                decorated.run();
            } catch (RuntimeException | Error thrown) {
                warn(thrown);
            } finally {
                nextTask.remove();
            }
            return started.get();
        };
    }

    /** Runs work that may take a round trip to the store, without blocking this thread. */
    public <T extends @Nullable Object> CompletableFuture<T> later(Context context, Supplier<T> work) {
        return startLater(context, () -> CompletableFuture.completedFuture(work.get()));
    }

    /** The same for work that gives a future. No thread is held until that ends. */
    public <T extends @Nullable Object> CompletableFuture<T> startLater(
            Context context, Supplier<CompletableFuture<T>> work) {
        return CompletableFuture.completedFuture(work)
                .thenComposeAsync(Supplier::get, task -> queue(context, task))
                .whenCompleteAsync(
                        (any, anyFailure) -> {}, callbacks -> runHostCode(() -> context.runAnyway(callbacks)));
    }

    void queue(Context context, Runnable work) {
        scheduler.queue(() -> context.runAnyway(work));
    }

    /** A method, or a callback on its result, may block. That must not hold up the queue that all async calls share. */
    void runHostCode(Runnable code) {
        if (!scheduler.tryRun(code)) {
            code.run();
        }
    }

    /** Starts the task on another thread, or returns false if this cache has none free. */
    boolean tryRun(Runnable task) {
        if (!threads.tryAcquire()) {
            return false;
        }
        boolean started = scheduler.tryRun(() -> {
            try {
                task.run();
            } finally {
                threads.release();
            }
        });
        if (!started) {
            threads.release();
        }
        return started;
    }

    private static void runNextTask() {
        Objects.requireNonNull(nextTask.get(), "A TaskDecorator moved its task to another thread.")
                .run();
    }

    private void warn(Throwable thrown) {
        warnings.once(
                "A TaskDecorator threw. An async method then runs without it, and its result is not cached."
                        + " A refresh in the background is skipped.",
                thrown);
    }
}
