package corral.cache.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet shares for one cache. Per key it holds an entry and a lease. Per text it holds a fence, which is the time
 * after which an entry must be stamped to be valid.
 *
 * <p>Each call ends soon. If the store is away, it throws {@link StoreException}, fails its future, or has null for a key's answer. Every time is on the
 * store's clock, in microseconds, and 0 stands for never.
 */
public interface Store {

    /** Given in place of a known stamp. */
    long NO_ENTRY_WANTED = -1;

    /** Given in place of the time after which a lingering entry will do. */
    long ONLY_VALID = Long.MAX_VALUE;

    /** Given in place of the stamp of a put whose value is current by definition. */
    long CURRENT = Long.MAX_VALUE;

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
     * What a read asks for.
     *
     * @param knownStamp of an entry that need not be sent again
     * @param lingeringAfter an entry that is stamped after this will do even if it has been invalidated since
     * @param bid a try for the lease, if there is no entry to send
     * @param purpose what the caller may do next
     */
    record Query(
            long knownStamp, long lingeringAfter, @Nullable Bid bid, Purpose purpose) {

        static Query of(long knownStamp, Purpose purpose) {
            return new Query(knownStamp, ONLY_VALID, null, purpose);
        }

        Query with(Bid given) {
            return new Query(knownStamp, lingeringAfter, given, purpose);
        }
    }

    record Request(Key key, Query query) {}

    /** A lease that this instance holds. See {@link Bid}. */
    record Held(Key key, String token, boolean queueing) {}

    /**
     * A load's result. With a token it lands only while that token holds the lease, and frees the lease.
     *
     * @param keepFor counted from the entry's stamp
     * @param fenced whether it leaves a newer entry alone, and tells the fleet
     */
    record Loaded(
            Key key,
            StoredEntry entry,
            Duration keepFor,
            boolean fenced,
            @Nullable String token) {}

    enum Purpose {
        /** The read leaves nothing behind. */
        LOOK,
        /** It sets a fence if there is none, so that a value which is loaded next can be stored. */
        LOAD,
        /** The same for data that may be older than the fence, so it also tells where the log ends. */
        LOAD_OLDER_DATA
    }

    /**
     * One key at one moment.
     *
     * @param invalidatedAt the key's last invalidation, if the store remembers one
     * @param fence no invalidation of the key is later than this
     * @param logEnd the index of the log's last change, or 0 if that is not known
     * @param stamp of the entry that is there, even if it is unreadable; 0 if there is none, or none could be of use
     * @param entry null if there is none, it is unreadable, or it was not wanted. If it expires when idle, its freshness is what reads have made it
     * @param holderToken tells one holder of the lease from the next
     */
    record Snapshot(
            long now,
            long invalidatedAt,
            long markedAt,
            long fence,
            long logEnd,
            long stamp,
            @Nullable StoredEntry entry,
            Holder holder,
            String holderToken) {

        public Snapshot with(@Nullable StoredEntry read) {
            return new Snapshot(now, invalidatedAt, markedAt, fence, logEnd, stamp, read, holder, holderToken);
        }
    }

    enum Verdict {
        STORED,
        /** It was invalidated while it loaded. It stays for a moment, for those who waited. */
        INVALIDATED,
        /** A newer value is there, or this one did not arrive whole. */
        OUTDATED,
        LEASE_LOST
    }

    record Written(Verdict verdict, long invalidatedAt, long markedAt) {}

    /**
     * A change's time, and that of the invalidation before it, or 0. For a clear or a tag, that is the last of either kind.
     *
     * @param stored whether it was a put that stored its value
     */
    record Recorded(long at, long previousAt, boolean stored, ChangeLog.Receipt receipt) {}

    /** When the whole cache was last invalidated and last marked, as far as this epoch of the log knows. */
    record Marks(long epoch, long invalidatedAt, long markedAt) {}

    /** The cache's name in its group's {@link ChangeLog}. */
    String cache();

    Marks marks();

    /**
     * For each key, returns the entry unless it has the known stamp. If that leaves none and there is a bid, it takes the
     * lease if it is free. With a bid, the holder is {@code NOBODY} only when it did not try. The keys share a round trip.
     */
    List<@Nullable Snapshot> read(List<Request> requests);

    /** Extends each lease if the token still holds it, or with a TTL of zero frees it. It neither waits nor throws. */
    void renew(List<Held> leases, Duration ttl);

    /** Gives the entry this long from now, if it is valid and has this stamp. It neither waits nor throws. */
    void touch(Key key, long stamp, Duration idle);

    /** Frees each lease if the token still holds it. For the given time its holder reads as {@code FAILED}. It does not throw. */
    void release(List<Held> leases, Duration failedFor);

    /** Stores each entry that is valid. They share a round trip. */
    List<@Nullable Written> write(List<Loaded> results);

    /**
     * Records and logs an invalidation or a mark, for every key with this one's text, or with null for all. For a tag, the
     * text is its name.
     *
     * @param longestLife of an entry, for which a mark must be remembered
     */
    CompletableFuture<Recorded> record(Change.Kind kind, @Nullable Key key, Duration longestLife);

    /** Records and logs an invalidation. If the stamp is later than the key's fence, it stores the entry just after it. */
    CompletableFuture<Recorded> put(Key key, StoredEntry entry, Duration keepFor, long stamp);
}
