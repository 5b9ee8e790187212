package corral.cache.spring.annotation;

import corral.cache.internal.SystemScheduler;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

/** Real time that a test can add to, and a count of the threads that have had to wait. */
final class Clock extends SystemScheduler {

    private final Set<Thread> waiters = ConcurrentHashMap.newKeySet();
    private final AtomicInteger timers = new AtomicInteger();
    private volatile CompletableFuture<Boolean> nextJump = new CompletableFuture<>();
    private volatile Duration added = Duration.ZERO;

    @Override
    public long nanoTime() {
        return super.nanoTime() + added.toNanos();
    }

    @Override
    public boolean await(Future<?> future, Duration timeout) {
        waiters.add(Thread.currentThread());
        // A wait ends when the clock jumps, as it would have by then in real time.
        super.await(CompletableFuture.anyOf((CompletableFuture<?>) future, nextJump), timeout);
        return future.isDone();
    }

    @Override
    public Timer after(Duration delay, Runnable task) {
        timers.incrementAndGet();
        Timer timer = super.after(delay, task);
        return () -> {
            timers.decrementAndGet();
            timer.cancel();
        };
    }

    /** How many async calls are waiting now. */
    int timers() {
        return timers.get();
    }

    synchronized void advance(Duration by) {
        added = added.plus(by);
        CompletableFuture<Boolean> jump = nextJump;
        nextJump = new CompletableFuture<>();
        jump.complete(true);
    }

    int waiters() {
        return waiters.size();
    }

    void forgetWaiters() {
        waiters.clear();
    }
}
