package corral.cache.internal;

import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A pause in one key's refreshes, so that they follow the clock and not the traffic.
 *
 * @param failure the outage that caused it, if one did
 * @param uncacheable whether the last result was of a kind that is not cached; misses then do not wait for each other
 */
record Backoff(@Nullable UnavailableException failure, boolean uncacheable, Duration retryAt, Duration nextPause) {

    static final Duration FIRST = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofSeconds(5);
    private static final Duration WHILE_ANOTHER_LOADS = Duration.ofMillis(50);

    /** Pauses for 1, 2, 4 and then 5 s. */
    static Backoff after(UnavailableException failure, @Nullable Backoff before, Duration now) {
        Duration pause = before == null ? FIRST : before.nextPause();
        // The trouble may be the other instance's own. If we backed off in step with it, we would never get a turn.
        return failure.reason() == Reason.FAILED_ELSEWHERE
                ? new Backoff(failure, false, now.plus(FIRST), pause)
                : new Backoff(failure, false, now.plus(pause), Durations.min(pause.multipliedBy(2), LONGEST));
    }

    static Backoff afterException(Duration now) {
        return new Backoff(null, false, now.plus(FIRST), FIRST);
    }

    static Backoff afterUncacheable(Duration now) {
        return new Backoff(null, true, now.plus(FIRST), FIRST);
    }

    static Backoff whileAnotherLoads(Duration now) {
        return new Backoff(null, false, now.plus(WHILE_ANOTHER_LOADS), FIRST);
    }
}
