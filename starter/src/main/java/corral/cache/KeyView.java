package corral.cache;

import java.time.Duration;

/** What a strategy can ask about one key without waiting for anything. */
public interface KeyView {

    CacheProperties properties();

    /** The freshness that the entry has left: negative once it is stale. */
    Duration remaining(Entry entry);

    default boolean isFresh(Entry entry) {
        return remaining(entry).compareTo(Duration.ZERO) > 0;
    }

    /** Whether the entry expired less than this long ago. A null is never served stale, nor is an entry with its own TTL. */
    default boolean isWithin(Entry entry, Duration window) {
        return !entry.isNegative()
                && !entry.hasOwnTtl()
                && remaining(entry).plus(window).compareTo(Duration.ZERO) > 0;
    }

    /** A draw from [0, 1). */
    double random();

    /** Whether this key's latest load met an outage, here or on another instance. */
    boolean isFailing();
}
