package corral.support;

import corral.cache.Cache;
import corral.cache.internal.Membership;
import corral.cache.internal.SystemScheduler;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Real threads under a clock that stands still until a test moves it, and counts of who is waiting. */
public final class TestScheduler extends SystemScheduler {

    private static final Duration SWEEP = Duration.ofSeconds(1);

    private final AtomicInteger tasks = new AtomicInteger();
    private final AtomicInteger timers = new AtomicInteger();
    private final AtomicInteger waits = new AtomicInteger();
    private final Set<Thread> waitingRequests = ConcurrentHashMap.newKeySet();
    private final Map<Runnable, Boolean> sweeps = new ConcurrentHashMap<>();

    private volatile Runnable afterSweep = () -> {};
    private volatile Duration now;
    private volatile Double draw;
    private volatile boolean sweeping = true;
    private volatile boolean polling = true;

    public TestScheduler(Duration origin) {
        now = origin;
    }

    @Override
    public long nanoTime() {
        return now.toNanos();
    }

    @Override
    public double random() {
        return draw == null ? super.random() : draw;
    }

    @Override
    public boolean tryRun(Runnable task) {
        tasks.incrementAndGet();
        boolean started = super.tryRun(() -> {
            try {
                task.run();
            } finally {
                tasks.decrementAndGet();
            }
        });
        if (!started) {
            tasks.decrementAndGet();
        }
        return started;
    }

    @Override
    public Timer every(Duration pause, Runnable task) {
        timers.incrementAndGet();
        if (!pause.equals(SWEEP) && !pause.equals(Membership.RENEW_EVERY)) {
            return super.every(pause, task);
        }
        sweeps.put(task, true);
        return super.every(pause, () -> {
            synchronized (sweeps) {
                if (sweeping) {
                    task.run();
                }
            }
        });
    }

    @Override
    public boolean await(Future<?> future, Duration timeout) {
        waits.incrementAndGet();
        boolean request = !Thread.currentThread().getName().startsWith("cache-");
        if (request) {
            waitingRequests.add(Thread.currentThread());
        }
        return super.await(future, request || polling ? timeout : Duration.ofSeconds(10));
    }

    public synchronized void advance(Duration by) {
        now = now.plus(by);
    }

    /** Makes every random draw this value. */
    public void alwaysDraw(double value) {
        draw = value;
    }

    public void stopSweeping() {
        synchronized (sweeps) {
            sweeping = false;
        }
    }

    /** Runs, once, each renewal and all that would run once a second. */
    public void sweepOnce() {
        synchronized (sweeps) {
            sweeps.keySet().forEach(Runnable::run);
            afterSweep.run();
        }
    }

    /** A renewal's timer does not wait for the reply. With this, {@link #sweepOnce} does. */
    public void awaitRenewalsOf(Cache<?> cache) {
        afterSweep = () -> Engines.renew(cache);
    }

    /** Leaves a waiting flight with nothing but a message to wake it. */
    public void stopPolling() {
        polling = false;
    }

    /** How many requests have had to wait since the last reset. */
    public int waitingRequests() {
        return waitingRequests.size();
    }

    /** How many times anything has begun to wait, so each poll counts. */
    public int waits() {
        return waits.get();
    }

    /** How many repeating tasks have been started. Each may take a thread. */
    public int timers() {
        return timers.get();
    }

    public boolean isIdle() {
        return tasks.get() == 0;
    }

    public void forgetWaiters() {
        waits.set(0);
        waitingRequests.clear();
    }

    void reset() {
        draw = null;
        sweeping = true;
        polling = true;
        forgetWaiters();
    }
}
