package corral.cache.internal;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real clock and real threads. Each cache also has its own limit on threads. */
public class SystemScheduler implements Scheduler, AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(SystemScheduler.class);
    private static final int MAX_THREADS = 2000;

    /** The steps of async calls each take one round trip to Redis at most, so a few threads serve many calls. */
    private static final int QUEUE_THREADS = 64;

    private static final int MAX_QUEUED = 100_000;

    private final ThreadPoolExecutor queue = new ThreadPoolExecutor(
            QUEUE_THREADS,
            QUEUE_THREADS,
            1,
            MINUTES,
            new LinkedBlockingQueue<>(MAX_QUEUED),
            threads("cache-async-"),
            (task, full) -> task.run());

    private final ThreadPoolExecutor workers = pool("cache-load-");

    /** Each timer runs on a thread of this pool, so that one which waits for Redis delays no other. */
    private final ThreadPoolExecutor timers = pool("cache-timer-");

    private final ScheduledThreadPoolExecutor clock = new ScheduledThreadPoolExecutor(1, threads("cache-clock-"));

    public SystemScheduler() {
        queue.allowCoreThreadTimeOut(true);
        clock.setRemoveOnCancelPolicy(true);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public double random() {
        return ThreadLocalRandom.current().nextDouble();
    }

    @Override
    public boolean tryRun(Runnable task) {
        return tryRun(workers, task);
    }

    @Override
    public void queue(Runnable task) {
        queue.execute(task);
    }

    @Override
    public Timer after(Duration delay, Runnable task) {
        Future<?> timer = clock.schedule(task, delay.toNanos(), NANOSECONDS);
        return () -> timer.cancel(false);
    }

    @Override
    public Timer every(Duration pause, Runnable task) {
        AtomicBoolean running = new AtomicBoolean();
        Runnable once = () -> {
            try {
                task.run();
            } finally {
                running.set(false);
            }
        };
        Runnable unlessRunning = () -> {
            if (running.compareAndSet(false, true) && !tryRun(timers, once)) {
                running.set(false);
            }
        };
        Future<?> timer = clock.scheduleWithFixedDelay(unlessRunning, pause.toNanos(), pause.toNanos(), NANOSECONDS);
        return () -> timer.cancel(false);
    }

    @Override
    public boolean await(Future<?> future, Duration timeout) {
        try {
            future.get(timeout.toNanos(), NANOSECONDS);
            return true;
        } catch (ExecutionException endedBadly) {
            return true;
        } catch (TimeoutException late) {
            return false;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new UnavailableException(Reason.TIMED_OUT);
        }
    }

    @Override
    public void close() {
        clock.shutdownNow();
        timers.shutdownNow();
        workers.shutdownNow();
        queue.shutdown();
    }

    private static boolean tryRun(ThreadPoolExecutor pool, Runnable task) {
        try {
            pool.execute(() -> {
                try {
                    task.run();
                } catch (RuntimeException e) {
                    log.error("A cache task failed", e);
                }
            });
            return true;
        } catch (RejectedExecutionException full) {
            return false;
        }
    }

    private static ThreadPoolExecutor pool(String name) {
        return new ThreadPoolExecutor(0, MAX_THREADS, 1, MINUTES, new SynchronousQueue<>(), threads(name));
    }

    private static ThreadFactory threads(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            // It inherits no thread-local value, which might be the tenant or the user of whoever caused it to start.
            Thread thread = new Thread(null, task, name + count.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            return thread;
        };
    }
}
