package corral.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The one rule for what may be served or stored under a key: <b>a value is valid if its stamp is later than the last
 * invalidation of its key, and of its cache.</b>
 *
 * <p>A stamp is a time on the store's clock from before the value's data was read. It may be too early, which costs a
 * load, but it is never too late. While the store is away, stamps and invalidations go on from the last time that was
 * seen there, in steps of 1, so they keep their order.
 *
 * <p>A put invalidates its own key, so its value has two stamps. One is from just after that, and is compared with
 * the key's invalidations. The other is from when its writer began, and is compared with clears and refresh marks. A
 * transaction's load may have two as well: see {@link Knowledge#stampsAsOf}.
 */
class Validity extends ChangeTimes {

    /** The last invalidations of a key and of its cache that were known at some moment. */
    record KnownInvalidations(long key, long cache) {

        /** Whether both are earlier than the copy, so that they leave it valid. */
        boolean predate(Copy<?> copy) {
            return predate(copy.stamp(), copy.dataStamp());
        }

        boolean predate(long stamp, long dataStamp) {
            return stamp > key && dataStamp > cache;
        }

        KnownInvalidations max(KnownInvalidations other) {
            return new KnownInvalidations(Math.max(key, other.key), Math.max(cache, other.cache));
        }
    }

    private final ChangeTimes cacheWide;

    /** The highest stamp or store time that has been seen or given out for this key. */
    private long latest;

    /** @param unknownUntil the last time that this instance dropped what it knew of a key, which may have been this one */
    Validity(ChangeTimes cacheWide, long unknownUntil) {
        super(unknownUntil);
        this.cacheWide = cacheWide;
    }

    final KnownInvalidations knownInvalidations() {
        return new KnownInvalidations(invalidatedAt(), cacheWide.invalidatedAt());
    }

    final boolean isValid(Copy<?> copy) {
        // This is knownInvalidations().predate(copy), written out so that a hit allocates nothing.
        return copy.stamp() > invalidatedAt() && copy.dataStamp() > cacheWide.invalidatedAt();
    }

    /** Whether it is to be loaded again, and served meanwhile. */
    final boolean isMarked(Copy<?> copy) {
        return copy.dataStamp() <= Math.max(markedAt(), cacheWide.markedAt());
    }

    /** The stamp for data that is read from now on: after every change that is known here, and before any other. */
    final synchronized long stampNow() {
        latest = 1 + Math.max(latest, Math.max(changedAt(), cacheWide.changedAt()));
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
        long afterKnownChanges = 1 + Math.max(changeKnownAt(asOf), cacheWide.changeKnownAt(asOf));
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
