package corral.cache;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What the fleet shares: per key, an entry, a lease and the time of the last invalidation. Each call is
 * atomic for its key, and ends soon or throws {@link StoreException}. Every instant is on the store's clock.
 */
public interface Store {

    /**
     * One key at one moment.
     *
     * @param invalidatedAt {@link Instant#EPOCH} if the store knows of no invalidation
     * @param entry null if there is none, or it is unreadable
     */
    record Snapshot(
            Instant now, Instant invalidatedAt, @Nullable StoredEntry entry) {}

    Snapshot read(String key);

    /** Whether there is an entry, a lease or an invalidation for the key. */
    boolean knows(String key);

    /** Takes the lease if it is free. It never answers {@link Lease.State#UNKNOWN}. */
    Lease.State acquire(String key, String token, Duration ttl);

    /** Extends the lease if the token still holds it. */
    void renew(String key, String token, Duration ttl);

    /** Frees the lease if the token still holds it. */
    void release(String key, String token);

    /** Like {@link #release}, but for a while {@link #acquire} answers {@link Lease.State#FAILED}. */
    void releaseAsFailed(String key, String token, Duration quiet);

    /**
     * Stores the entry unless the key was invalidated since its stamp. With a token the write is fenced: it
     * lands only while that token holds the lease, and subscribers hear of it.
     *
     * @param keepFor counted from the entry's stamp
     */
    boolean write(String key, StoredEntry entry, Duration keepFor, @Nullable String token);

    /** Drops the entry, cancels the lease, tells subscribers, and returns the time that it recorded. */
    Instant invalidate(String key);

    /** When each of these keys was last invalidated, for those that were. */
    Map<String, Instant> invalidations(List<String> keys);

    /** Reports a key that changed, with its last invalidation. A message may be late or lost. */
    void subscribe(BiConsumer<String, Instant> subscriber);
}
