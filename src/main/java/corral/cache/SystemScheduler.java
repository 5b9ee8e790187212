package corral.cache;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real clock and real threads, each pool bounded and without a queue. */
public class SystemScheduler implements Scheduler, AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(SystemScheduler.class);

    private static final int MAX_REFRESHES = 64;

    /** A waiting request holds about 100 KB of buffers, and a thread, of which hits must be left some. */
    private static final int MAX_WAITERS = 1000;

    private final ThreadPoolExecutor workers =
            new ThreadPoolExecutor(0, MAX_REFRESHES, 1, MINUTES, new SynchronousQueue<>(), threads("cache-refresh-%d"));
    private final ScheduledThreadPoolExecutor timers = new ScheduledThreadPoolExecutor(4, threads("cache-timer-%d"));
    private final Semaphore waiters = new Semaphore(MAX_WAITERS);

    @Override
    public Duration now() {
        return Duration.ofNanos(System.nanoTime());
    }

    @Override
    public double random() {
        return ThreadLocalRandom.current().nextDouble();
    }

    @Override
    public boolean tryRun(Runnable task) {
        try {
            workers.execute(() -> runLogged(task));
            return true;
        } catch (RejectedExecutionException full) {
            return false;
        }
    }

    @Override
    public Timer every(Duration pause, Runnable task) {
        Future<?> timer =
                timers.scheduleWithFixedDelay(() -> runLogged(task), pause.toNanos(), pause.toNanos(), NANOSECONDS);
        return () -> timer.cancel(false);
    }

    @Override
    public boolean await(Future<?> future, Duration timeout) {
        // Refusing a flight would fail all the requests that wait for it, and flights have their own limit.
        int permits = Thread.currentThread() instanceof Worker ? 0 : 1;
        if (!waiters.tryAcquire(permits)) {
            throw new UnavailableException(Reason.BUSY);
        }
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
        } finally {
            waiters.release(permits);
        }
    }

    @Override
    public void close() {
        workers.shutdownNow();
        timers.shutdownNow();
    }

    /** An exception that escaped would cancel its timer for good, in silence. */
    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            log.error("A cache task failed", e);
        }
    }

    private static ThreadFactory threads(String name) {
        return new ThreadFactoryBuilder()
                .setThreadFactory(Worker::new)
                .setNameFormat(name)
                .setDaemon(true)
                .build();
    }

    private static final class Worker extends Thread {
        Worker(Runnable task) {
            super(task);
        }
    }
}
