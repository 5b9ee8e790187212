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

    /**
     * What the store's clock showed at an earlier time on this instance's clock. It errs early, never late, even if this
     * instance's clock runs up to 5% slower.
     */
    long storeTimeAt(Duration earlier) {
        long micros = arrived.minus(earlier).toNanos() / 1000;
        return snapshot.now() - micros - Math.abs(micros) / 19 - 1;
    }
}
