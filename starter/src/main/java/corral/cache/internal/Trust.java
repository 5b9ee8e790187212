package corral.cache.internal;

import corral.cache.CacheProperties;
import java.time.Duration;

/**
 * Which valid copies one call may be given. Normally that is all of them, because its instance has applied every write
 * that has returned. Without the store, a copy is good for {@code ttl-without-redis} after it was last known to be
 * current: when its load began, or when the instance last heard from the store. Times are this instance's nanoseconds.
 *
 * @param confirmed whether the instance had applied every write that returned before the call arrived
 * @param confirmedAt when that was last so
 * @param doubtedUpTo a copy with this stamp or an earlier one may have missed a change that the store has lost
 */
record Trust(long arrived, boolean confirmed, long confirmedAt, long doubtedUpTo, long allowance) {

    private static final Duration LONGEST_WRITE = Duration.ofSeconds(1);

    /**
     * A write waits for one term, which is a little under a second. So that the default of a second misses no write that
     * has returned, it counts as one term.
     */
    static long allowanceOf(CacheProperties properties) {
        Duration ttl = properties.ttlWithoutRedis();
        return (outlastsAWrite(properties) ? ttl : Durations.min(ttl, Membership.TERM)).toNanos();
    }

    /** Whether the host would rather serve a value that may be old than load it. */
    static boolean outlastsAWrite(CacheProperties properties) {
        return properties.ttlWithoutRedis().compareTo(LONGEST_WRITE) > 0;
    }

    boolean allows(Copy<?> copy) {
        return isCertain(copy) || timeLeft(copy) >= 0;
    }

    /** Whether a load must start now, if it is to land while the copy is still allowed. */
    boolean runsOutSoon(Copy<?> copy) {
        return !isCertain(copy) && timeLeft(copy) < allowance / 5 + copy.cost().toNanos();
    }

    /** For a value that is not a copy, and was current at this time. */
    boolean allowsValueFrom(Duration time) {
        return confirmed || arrived - Math.max(confirmedAt, time.toNanos()) <= allowance;
    }

    private boolean isCertain(Copy<?> copy) {
        return confirmed && copy.dataStamp() > doubtedUpTo;
    }

    private long timeLeft(Copy<?> copy) {
        long currentAt = copy.dataStamp() > doubtedUpTo ? Math.max(confirmedAt, copy.bornAt()) : copy.bornAt();
        return currentAt + allowance - arrived;
    }
}
