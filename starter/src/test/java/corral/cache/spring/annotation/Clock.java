package corral.cache.spring.annotation;

import corral.cache.internal.SystemScheduler;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;

/** Real time that a test can add to, and a count of the threads that have had to wait. */
final class Clock extends SystemScheduler {

    private final Set<Thread> waiters = ConcurrentHashMap.newKeySet();
    private volatile Duration added = Duration.ZERO;

    @Override
    public long nanoTime() {
        return super.nanoTime() + added.toNanos();
    }

    @Override
    public boolean await(Future<?> future, Duration timeout) {
        waiters.add(Thread.currentThread());
        return super.await(future, timeout);
    }

    synchronized void advance(Duration by) {
        added = added.plus(by);
    }

    int waiters() {
        return waiters.size();
    }

    void forgetWaiters() {
        waiters.clear();
    }
}
