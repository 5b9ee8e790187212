package corral.cache.internal;

import corral.cache.internal.EvictedTags.Eviction;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The one rule for what may be served or stored under a key: <b>a value is valid if its stamp is later than the last
 * invalidation of its key, of its cache, and of each of its tags.</b> Each beginning of its key counts as a tag.
 *
 * <p>A stamp is a time on the store's clock from before the value's data was read. It may be too early, which costs a
 * load, but it is never too late. While the store is away, stamps and invalidations go on from the last time that was
 * seen there, in steps of 1, so they keep their order.
 *
 * <p>A put invalidates its own key, so its value has two stamps. One is from just after that, and is compared with
 * the key's invalidations. The other is from when its writer began, and is compared with clears, tags and refresh marks. A
 * transaction's load may have two as well: see {@link Knowledge#stampsAsOf}.
 */
class Validity extends ChangeTimes {

    /** The last invalidations of a key, of its cache and of any tag that were known at some moment. */
    record KnownInvalidations(long key, long cache, Eviction anyTag) {

        /** Whether those of the key and the cache leave a value with these stamps valid. */
        boolean predate(long stamp, long dataStamp) {
            return stamp > key && dataStamp > cache;
        }

        KnownInvalidations max(KnownInvalidations other) {
            return new KnownInvalidations(
                    Math.max(key, other.key), Math.max(cache, other.cache), anyTag.max(other.anyTag));
        }
    }

    final String text;

    private final CacheWide cacheWide;

    /** The highest stamp or store time that has been seen or given out for this key. */
    private long latest;

    /** @param unknownUntil the last time that this instance dropped what it knew of a key, which may have been this one */
    Validity(String text, CacheWide cacheWide, long unknownUntil) {
        super(unknownUntil);
        this.text = text;
        this.cacheWide = cacheWide;
    }

    final KnownInvalidations knownInvalidations() {
        return new KnownInvalidations(invalidatedAt(), cacheWide.invalidatedAt(), cacheWide.tags.latest());
    }

    final boolean isValid(Copy<?> copy) {
        // This is wasValid(copy, knownInvalidations()), written out so that a hit allocates nothing.
        return copy.stamp() > invalidatedAt() && copy.dataStamp() > cacheWide.invalidatedAt() && outlivesItsTags(copy);
    }

    /** Whether the invalidations that were known at an earlier moment leave it valid. */
    final boolean wasValid(Copy<?> copy, KnownInvalidations known) {
        return known.predate(copy.stamp(), copy.dataStamp())
                && (known.anyTag().predates(copy) || outlivesItsTags(copy));
    }

    /** A copy's tags are looked up only if some tag has been evicted since the last time. */
    private boolean outlivesItsTags(Copy<?> copy) {
        Eviction anyTag = cacheWide.tags.latest();
        if (isSame(copy.validAfter, anyTag)) {
            return true;
        }
        boolean valid = anyTag.predates(copy)
                || cacheWide.lastEvictionOf(text, copy.lifetime()).predates(copy);
        if (valid) {
            copy.validAfter = anyTag;
        }
        return valid;
    }

    /** Two evictions can have equal times, and still be of different tags. */
    private static boolean isSame(Object one, Object other) {
        return one == other;
    }

    /** Whether it is to be loaded again, and served meanwhile. */
    final boolean isMarked(Copy<?> copy) {
        return copy.dataStamp() <= Math.max(markedAt(), cacheWide.markedAt());
    }

    /** The stamp for data that is read from now on: after every change that is known here, and before any other. */
    final synchronized long stampNow() {
        long cacheChangedAt =
                Math.max(cacheWide.changedAt(), cacheWide.tags.latest().at());
        latest = 1 + Math.max(latest, Math.max(changedAt(), cacheChangedAt));
        return latest;
    }

    /**
     * The stamp for data that may be as old as {@code asOf}, such as a transaction's snapshot.
     *
     * <p>Counting back from the store's reply comes out early by the time that the reply took. So an eviction just
     * before a transaction would seem to be inside it. But a change that this instance already knew of at {@code asOf}
     * was certainly before it, and the stamp is moved past those.
     *
     * @param reply the store's latest about this key, or null if there is none
     */
    final long stampAsOf(Duration asOf, @Nullable StoreReply<?> reply) {
        Eviction anyTag = cacheWide.tags.latest();
        long cacheChangedAt = Math.max(cacheWide.changeKnownAt(asOf), anyTag.wasKnownAt(asOf) ? anyTag.at() : 0);
        long afterKnownChanges = 1 + Math.max(changeKnownAt(asOf), cacheChangedAt);
        if (reply != null) {
            return Math.max(afterKnownChanges, reply.storeTimeAt(asOf));
        }
        return isUnchangedSince(asOf) ? afterKnownChanges : 0;
    }

    /** Whether this instance has certainly learnt of no change to the key or its cache since this time. */
    final boolean isUnchangedSince(Duration time) {
        return wereKnownAt(time) && cacheWide.wereKnownAt(time);
    }

    /** For a new variant of a key, which nobody else has seen yet. */
    final void learnFrom(Validity otherVariant) {
        synchronized (otherVariant) {
            learnTimesFrom(otherVariant);
            stampLaterThan(otherVariant.latest);
        }
    }

    final synchronized void stampLaterThan(long stamp) {
        latest = Math.max(latest, stamp);
    }

    /** Applies a change that the store did not record, to all that has been read or has started loading so far. */
    final synchronized void advanceLocally(Change.Kind kind, Duration now) {
        advance(kind, stampNow(), now);
    }
}
