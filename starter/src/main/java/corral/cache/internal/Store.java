package corral.cache.internal;

import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet shares for one cache. Per key it holds an entry and a lease, and per text the times of the last
 * invalidation and the last refresh mark.
 * Each call ends soon or throws {@link StoreException}. Every time is on the store's
 * clock, in microseconds, and 0 stands for never.
 */
public interface Store {

    /** Given in place of a known stamp. */
    long NO_ENTRY_WANTED = -1;

    /** Who has a key's lease. */
    enum Holder {
        NOBODY,
        US,
        ANOTHER,
        /** Another, whose load may be queueing for a database connection. */
        QUEUEING,
        /** Nobody, and the last holder's load has only just failed. */
        FAILED
    }

    /**
     * A try for a key's lease.
     *
     * @param queueing whether the bidder's own load may have to queue for a database connection
     * @param takesOver whether to take the lease from a holder who is {@link Holder#QUEUEING}
     */
    record Bid(String token, Duration ttl, boolean queueing, boolean takesOver) {}

    /**
     * One key at one moment.
     *
     * @param stamp of the entry that is there, even if it is unreadable; 0 if there is none, or none was wanted
     * @param entry null if there is none, it is unreadable, or it was not wanted
     * @param holderToken tells one holder of the lease from the next
     */
    record Snapshot(
            long now,
            long invalidatedAt,
            long markedAt,
            long stamp,
            @Nullable StoredEntry entry,
            Holder holder,
            String holderToken) {}

    enum Verdict {
        STORED,
        /** It was invalidated while it loaded. It stays for a moment, for those who waited. */
        INVALIDATED,
        /** A newer value is there. */
        OUTDATED,
        LEASE_LOST
    }

    record Written(Verdict verdict, long invalidatedAt, long markedAt) {}

    /** A change's time, and that of the invalidation before it, or 0. */
    record Recorded(long at, long previous) {}

    /**
     * Returns the entry unless it has the known stamp. If that leaves none and there is a bid, it takes the lease if it
     * is free. With a bid, the holder is {@code NOBODY} only when it did not try.
     *
     * @param evenInvalidated whether an entry will do that has been invalidated, but lingers for earlier requests
     */
    Snapshot read(Key key, long knownStamp, boolean evenInvalidated, @Nullable Bid bid);

    /** Extends the lease if the token still holds it, or with a TTL of zero frees it. It neither waits nor throws. */
    void renew(Key key, String token, Duration ttl, boolean queueing);

    /** Frees the lease if the token still holds it. For the given time its holder reads as {@code FAILED}. */
    void release(Key key, String token, Duration failedFor);

    /**
     * Stores the entry if it is valid. With a token it lands only while that token holds the lease, and frees the lease.
     *
     * @param keepFor counted from the entry's stamp
     * @param fenced whether it leaves a newer entry alone, and tells the fleet
     */
    Written write(Key key, StoredEntry entry, Duration keepFor, boolean fenced, @Nullable String token);

    /** Records an invalidation or a mark, for the keys with one text, or with null for all. */
    Recorded record(Change.Kind kind, @Nullable String text);

    /** Records an invalidation. If the one before it was earlier than the stamp, it stores the entry just after it. */
    Recorded put(Key key, StoredEntry entry, Duration keepFor, long stamp);

    /**
     * The changes since the last call, at a cost that does not depend on the number of keys. If the store has lost
     * some, a mark for every key stands in for them.
     *
     * @param longestLife of this instance's entries; the store remembers each change for the fleet's longest
     */
    List<Change> changes(Duration longestLife);

    /** Connects, and reports changes as they happen. A message may be late or lost. */
    void subscribe(Consumer<Change> subscriber);
}
