package corral.cache.spring.annotation;

import corral.cache.internal.DelayedWrites;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.EvictedTags;
import corral.cache.internal.Key;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A put, an eviction, a clear, or the eviction of a tag.
 *
 * @param key null only if it clears
 * @param put null to evict
 * @param clears the prefix of the keys that it evicts before any put, which is empty for all; null if it does not clear
 * @param isOfTag whether the key's text is the name of a tag, and the cache only sends it
 * @param ifUnrecorded tells the host that Redis has not recorded it, and throws whatever the host's handler throws
 */
record Write(
        Engine<?> cache,
        @Nullable Key key,
        @Nullable Put put,
        @Nullable String clears,
        boolean isOfTag,
        Runnable ifUnrecorded) {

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

    static Write eviction(Engine<?> cache, @Nullable Key key, @Nullable String clears) {
        return new Write(cache, key, null, clears == null ? null : Key.headOf(clears), false, () -> {});
    }

    static Write ofTag(Engine<?> sender, String name) {
        return new Write(sender, new Key(name, ""), null, null, true, () -> {});
    }

    Write asEviction() {
        return new Write(cache, key, null, clears, isOfTag, ifUnrecorded);
    }

    /** What stands in for this and very many like it: a clear of its cache, or the eviction of every tag. */
    Write widened() {
        return (isOfTag ? ofTag(cache, EvictedTags.EVERY_TAG) : eviction(cache, null, "")).reportingTo(ifUnrecorded);
    }

    Write reportingTo(Runnable report) {
        return new Write(cache, key, put, clears, isOfTag, report);
    }

    int valueBytes() {
        return put == null ? 0 : put.value().size();
    }

    /** Makes it now, and does not wait for the other instances. See {@link DelayedWrites#put}. */
    CompletableFuture<Boolean> send(@Nullable Duration asOf) {
        if (clears == null) {
            return sendToKey(asOf, DelayedWrites.NO_OWN_CLEAR);
        } else if (put == null) {
            return cache.delayedWrites().clear(clears);
        }
        DelayedWrites.Cleared cleared = cache.delayedWrites().clearBeforePut(clears, asOf);
        return cleared.done().thenCombine(sendToKey(asOf, cleared.stamp()), Boolean::logicalAnd);
    }

    /** All but its clear. A put of a value that has since changed, or that cannot be read back, evicts. */
    CompletableFuture<Boolean> sendToKey(@Nullable Duration asOf, long afterOwnClear) {
        if (key == null) {
            return CompletableFuture.completedFuture(true);
        } else if (isOfTag) {
            return cache.delayedWrites().evictTag(key.text());
        }
        try {
            if (put != null && put.isUnchanged().getAsBoolean()) {
                boolean filled = put.kind() != Kind.CHANGE
                        && asOf != null
                        && cache.delayedWrites().fill(key, put.value(), asOf, put.kind() == Kind.FILL_OR_CHANGE);
                return filled
                        ? CompletableFuture.completedFuture(true)
                        : cache.delayedWrites().put(key, put.value(), asOf, afterOwnClear);
            }
        } catch (RuntimeException cannotDecode) {
            cache.uncached().value(cannotDecode);
        }
        return cache.delayedWrites().evict(key);
    }

    void report(boolean recorded) {
        if (!recorded && !cache.delayedWrites().hasNoStore()) {
            ifUnrecorded.run();
        }
    }
}
