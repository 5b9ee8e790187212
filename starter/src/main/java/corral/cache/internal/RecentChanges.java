package corral.cache.internal;

import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/** When this instance heard of the latest invalidations, on its own clock. It is for keys that it does not hold too. */
final class RecentChanges {

    /** More than one transaction can make. They take about 1 MB. */
    private static final int MOST = 12_000;

    /** By a hash of the cache and the key, the oldest first. A collision costs one load. */
    private final Map<Long, Long> heardAt = new LinkedHashMap<>();

    /** Of the time before this, nothing is known. */
    private long knownFrom = Long.MIN_VALUE;

    synchronized void heard(String cache, String key, long now) {
        long hash = hashOf(cache, key);
        heardAt.remove(hash);
        heardAt.put(hash, now);
        if (heardAt.size() > MOST) {
            Iterator<Long> times = heardAt.values().iterator();
            mayHaveMissedSome(times.next() + 1);
            times.remove();
        }
    }

    synchronized void mayHaveMissedSome(long until) {
        knownFrom = Math.max(knownFrom, until);
    }

    synchronized boolean noneSince(String cache, String key, Duration time) {
        return knownFrom <= time.toNanos() && !anySince(cache, key, time);
    }

    synchronized boolean anySince(String cache, String key, Duration time) {
        return heardAt.getOrDefault(hashOf(cache, key), Long.MIN_VALUE) >= time.toNanos();
    }

    private static long hashOf(String cache, String key) {
        return ((long) cache.hashCode() << 32) + key.hashCode();
    }
}
