package corral.cache;

import com.google.common.collect.Comparators;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Spaces out attempts after a failure (1, 2, 4, then 5 s), so that they follow the clock and not the traffic. */
public final class Backoff {

    static final Duration FIRST = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofSeconds(5);

    private record Failure(Reason reason, Duration pause, Duration retryAt) {}

    private final Scheduler scheduler;
    private final Duration longestAttempt;
    private volatile @Nullable Failure last;

    public Backoff(Scheduler scheduler, Duration longestAttempt) {
        this.scheduler = scheduler;
        this.longestAttempt = longestAttempt;
    }

    /** Runs the task, or while pausing fails at once in the way that the last attempt did. */
    public <T> T attempt(Supplier<T> task) {
        Failure before = last;
        if (before != null && isPausing()) {
            throw new UnavailableException(before.reason(), before.retryAt().minus(scheduler.now()), null);
        }
        try {
            T result = task.get();
            last = null;
            return result;
        } catch (UnavailableException e) {
            // A full limiter says nothing about the database's health.
            if (e.reason() != Reason.BUSY) {
                Duration pause =
                        before == null ? FIRST : Comparators.min(before.pause().multipliedBy(2), LONGEST);
                last = new Failure(e.reason(), pause, scheduler.now().plus(pause));
            }
            throw e;
        }
    }

    public boolean isPausing() {
        return isWithin(Duration.ZERO);
    }

    /** Whether the last attempt failed, so lately that the one after it may not have ended yet. */
    public boolean isFailing() {
        return isWithin(longestAttempt);
    }

    private boolean isWithin(Duration pastRetry) {
        Failure failure = last;
        return failure != null && scheduler.now().compareTo(failure.retryAt().plus(pastRetry)) < 0;
    }
}
