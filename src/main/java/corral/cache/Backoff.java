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

    private record Failure(Reason reason, Duration retryAt, Duration nextPause) {}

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
            Duration pause = before == null ? FIRST : before.nextPause();
            switch (e.reason()) {
                // A full limiter says nothing about the database's health.
                case BUSY -> {}
                // It may be that instance's own trouble. Backing off in step with it would never give us a turn.
                case FAILED_ELSEWHERE ->
                    last = new Failure(e.reason(), scheduler.now().plus(FIRST), pause);
                default ->
                    last = new Failure(
                            e.reason(), scheduler.now().plus(pause), Comparators.min(pause.multipliedBy(2), LONGEST));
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
