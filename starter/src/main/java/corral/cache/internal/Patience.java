package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** One request's right to wait: a deadline, and one of the cache's places for waiters. */
final class Patience {

    /** The request may wait no longer. That is its own affair, and no reason for those who wait with it to fail. */
    static final class Exhausted extends UnavailableException {
        Exhausted(Reason reason) {
            super(reason);
        }
    }

    private final Scheduler scheduler;
    private final Duration limit;
    private final @Nullable Semaphore places;
    private Duration deadline;
    private boolean hasPlace;

    /** @param places null for work in the background, which is limited by its threads */
    Patience(Scheduler scheduler, Duration from, Duration limit, @Nullable Semaphore places) {
        this.scheduler = scheduler;
        this.limit = limit;
        this.places = places;
        this.deadline = from.plus(limit);
    }

    /** Takes a place if one is free. A flight's leader asks early, so that its followers cannot take them all. */
    boolean takePlace() {
        hasPlace = hasPlace || places == null || places.tryAcquire();
        return hasPlace;
    }

    void leave() {
        if (hasPlace && places != null) {
            places.release();
        }
        hasPlace = false;
    }

    void restart() {
        deadline = scheduler.now().plus(limit);
    }

    /** Waits for the future to end, or throws at the deadline. */
    void await(Future<?> future) {
        if (!future.isDone() && !awaitAtMost(future, timeLeft())) {
            throw new Exhausted(Reason.TIMED_OUT);
        }
    }

    /** Waits for the future to end, but only this long. It throws if the deadline has already passed. */
    boolean awaitAtMost(Future<?> future, Duration timeout) {
        timeLeft();
        if (!takePlace()) {
            throw new Exhausted(Reason.BUSY);
        }
        try {
            return scheduler.await(future, timeout);
        } catch (UnavailableException interrupted) {
            throw new Exhausted(interrupted.reason());
        }
    }

    /** Throws if there is none. */
    Duration timeLeft() {
        Duration left = deadline.minus(scheduler.now());
        if (left.isNegative() || left.isZero()) {
            throw new Exhausted(Reason.TIMED_OUT);
        }
        return left;
    }
}
