package corral.cache.internal;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet shares for one cache. Per key it holds an entry, a lease, and the times of the last invalidation
 * and the last refresh mark. Each call ends soon or throws {@link StoreException}. Every time is on the store's
 * clock, in microseconds, and 0 stands for never.
 */
public interface Store {

    /** Given as the known stamp, it means that no entry is wanted. */
    long ANY_STAMP = -1;

    enum Holder {
        NOBODY,
        US,
        ANOTHER,
        /** Nobody, and the last holder's load has only just failed. */
        FAILED
    }

    /**
     * One key at one moment.
     *
     * @param stamp of the entry that is there, even if it is unreadable; 0 if there is none, or none was wanted
     * @param entry null if there is none, it is unreadable, or it was not wanted
     */
    record Snapshot(
            long now,
            long invalidatedAt,
            long markedAt,
            long stamp,
            @Nullable StoredEntry entry,
            Holder holder) {}

    enum Verdict {
        STORED,
        /** It was invalidated while it loaded. A lease's holder leaves it for a moment, for those who waited. */
        INVALIDATED,
        /** A newer value was put meanwhile. */
        OUTDATED,
        LEASE_LOST
    }

    record Written(Verdict verdict, long invalidatedAt, long markedAt) {}

    Snapshot read(String key);

    /**
     * Returns the entry unless it has the known stamp. If that leaves none, it takes the lease if it is free.
     * The holder is {@code NOBODY} only when it did not try.
     *
     * @param evenInvalidated whether an entry will do that has been invalidated, but lingers for earlier requests
     */
    Snapshot readOrLease(String key, long knownStamp, boolean evenInvalidated, String token, Duration ttl);

    /** Extends the lease if the token still holds it. It neither waits nor throws. */
    void renew(String key, String token, Duration ttl);

    /** Frees the lease if the token still holds it. For the given time its holder reads as {@code FAILED}. */
    void release(String key, String token, Duration failedFor);

    /**
     * Stores the entry. With a token the write is fenced: it lands only while that token holds the lease. It then
     * also frees the lease and tells the fleet.
     *
     * @param keepFor counted from the entry's stamp
     */
    Written write(String key, StoredEntry entry, Duration keepFor, @Nullable String token);

    /** Records an invalidation or a mark, for one key or with null for all, and returns its time. */
    long record(Change.Kind kind, @Nullable String key);

    /**
     * The end of a put. If the entry was not stored, the key was only invalidated.
     *
     * @param previous the time of the key's invalidation before this one, or 0
     */
    record Put(long invalidatedAt, boolean stored, long previous) {}

    /**
     * Records an invalidation, and stores the entry with a stamp just after it.
     *
     * @param age of the value; it is not stored if the key was already invalidated within this time
     */
    Put put(String key, StoredEntry entry, Duration keepFor, Duration age);

    /**
     * The changes since the last call, at a cost that does not depend on the number of keys. If the store has lost
     * some, a mark for every key stands in for them.
     *
     * @param longestLife of this instance's entries; the store remembers each change for the fleet's longest
     */
    List<Change> changes(Duration longestLife);

    /** Reports changes as they happen. A message may be late or lost. */
    void subscribe(Consumer<Change> subscriber);
}
