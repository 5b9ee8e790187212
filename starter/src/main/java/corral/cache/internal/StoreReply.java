package corral.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the store said about one key.
 *
 * @param copy of its entry, which may have been invalidated; null if it has no readable one
 * @param arrived on this instance's clock
 */
record StoreReply<V>(Store.Snapshot snapshot, @Nullable Copy<V> copy, Duration arrived) {

    /** What the store's clock showed at an earlier time on this instance's clock. It errs early, never late. */
    long storeTimeAt(Duration earlier) {
        return snapshot.now() - arrived.minus(earlier).toNanos() / 1000 - 1;
    }
}
