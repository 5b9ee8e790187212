package corral.cache.spring.annotation;

import corral.cache.internal.DelayedWrites;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A put, an eviction or a clear.
 *
 * @param key null only if it clears
 * @param put null to evict
 * @param clears whether it evicts every key, before any put
 */
record Write(Engine<?> cache, @Nullable Key key, @Nullable Put put, boolean clears) {

    /**
     * Some code calls {@code get}, loads on a miss and calls {@code put}. If each of those puts invalidated its key, they
     * would void each other for as long as their transactions overlapped, and a busy key would never be cached.
     */
    enum Kind {
        /** The value may be new, so the put invalidates its key. */
        CHANGE,
        /** It follows a miss in a read-only transaction, and is stored as a load's result is. */
        FILL,
        /** It follows a miss in a transaction that may write. It is a change, unless the cache has that value by then. */
        FILL_OR_CHANGE
    }

    /**
     * @param madeAt when the method that returned the value was called
     * @param isUnchanged whether the object that was put is still as it was then
     */
    record Put(Encoded value, Kind kind, Duration madeAt, BooleanSupplier isUnchanged) {}

    static Write eviction(Engine<?> cache, Key key) {
        return new Write(cache, key, null, false);
    }

    static Write clear(Engine<?> cache) {
        return new Write(cache, null, null, true);
    }

    Write asEviction() {
        return new Write(cache, key, null, clears);
    }

    int valueBytes() {
        return put == null ? 0 : put.value().size();
    }

    /** Makes it now. See {@link DelayedWrites#put}. */
    void apply(@Nullable Duration asOf) {
        applyToKey(asOf, clears ? cache.delayedWrites().clear(put == null ? null : asOf) : DelayedWrites.NO_OWN_CLEAR);
    }

    /** All but its clear. A put of a value that has since changed, or that cannot be read back, evicts. */
    void applyToKey(@Nullable Duration asOf, long afterOwnClear) {
        if (key == null || (clears && put == null)) {
            return;
        }
        try {
            if (put != null && put.isUnchanged().getAsBoolean()) {
                boolean filled = put.kind() != Kind.CHANGE
                        && asOf != null
                        && cache.delayedWrites().fill(key, put.value(), asOf, put.kind() == Kind.FILL_OR_CHANGE);
                if (!filled) {
                    cache.delayedWrites().put(key, put.value(), asOf, afterOwnClear);
                }
                return;
            }
        } catch (RuntimeException cannotDecode) {
            cache.uncached().value(cannotDecode);
        }
        cache.evict(key);
    }
}
