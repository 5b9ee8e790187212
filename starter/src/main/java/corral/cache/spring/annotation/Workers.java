package corral.cache.spring.annotation;

import corral.cache.Scheduler;
import corral.cache.internal.Engine;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/** The threads that wait on one cache's engine for callers who cannot. Each runs with its caller's context. */
final class Workers {

    private static final int MAX_THREADS = 1000;

    private final Engine<Object> engine;
    private final Scheduler scheduler;
    private final Semaphore threads = new Semaphore(MAX_THREADS);

    /** For each key, the end of the last turn that was asked for. */
    private final Map<String, CompletableFuture<Boolean>> turns = new ConcurrentHashMap<>();

    /** A task that takes its turn at a key. */
    interface Turn {

        /** Runs on a worker. It may end its turn early, so that the next task can start. */
        void run(Runnable endTurn);

        /** Is called in place of {@link #run} if no worker is free. It must not wait. */
        void runWithoutWorker();
    }

    Workers(Engine<Object> engine, Scheduler scheduler) {
        this.engine = engine;
        this.scheduler = scheduler;
    }

    boolean tryRun(Runnable task) {
        return start(engine.decorate(task));
    }

    /** Blocking the caller is the lesser evil when there is no worker, because the task may be an eviction. */
    <T extends @Nullable Object> CompletableFuture<T> supply(Supplier<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        if (!tryRun(() -> Futures.complete(result, task))) {
            Futures.complete(result, task);
        }
        return result;
    }

    /**
     * Runs the tasks for one key in turn, so that a herd waits without a thread each.
     *
     * @param key null to start at once
     */
    void takeTurn(@Nullable String key, Turn task) {
        CompletableFuture<Boolean> mine = new CompletableFuture<>();
        Runnable endTurn = () -> {
            if (key != null) {
                turns.remove(key, mine);
            }
            mine.complete(true);
        };
        AtomicBoolean hasWorker = new AtomicBoolean(true);
        // Decorated now, because it may be started from the thread of whoever is ahead.
        Runnable decorated = engine.decorate(() -> {
            if (hasWorker.get()) {
                task.run(endTurn);
            } else {
                task.runWithoutWorker();
            }
        });
        Runnable wholeTurn = () -> {
            try {
                decorated.run();
            } finally {
                endTurn.run();
            }
        };
        Runnable begin = () -> {
            if (!start(wholeTurn)) {
                hasWorker.set(false);
                var unused = Schedulers.boundedElastic().schedule(wholeTurn);
            }
        };
        CompletableFuture<Boolean> ahead = key == null ? null : turns.put(key, mine);
        if (ahead == null) {
            begin.run();
        } else {
            var unused = ahead.completeOnTimeout(
                            true, engine.properties().waitLimit().toMillis(), TimeUnit.MILLISECONDS)
                    .thenRun(begin);
        }
    }

    private boolean start(Runnable task) {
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
}
