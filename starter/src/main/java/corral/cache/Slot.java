package corral.cache;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One key's operations, handed to a {@link Strategy} for one request. None of them fails because Redis is away.
 * Those that load or wait throw {@link UnavailableException}, and the waits share the request's deadline.
 */
public interface Slot {

    CacheProperties properties();

    // Reading

    /** This instance's copy, fresh or not. It costs no round trip. */
    Optional<Entry> near();

    /** The fleet's entry, fresh or not. */
    Optional<Entry> read();

    default Optional<Entry> readFresh() {
        return read().filter(this::isFresh);
    }

    // Time and chance

    /** The freshness that the entry has left: negative once it is stale. */
    Duration remaining(Entry entry);

    default boolean isFresh(Entry entry) {
        return remaining(entry).compareTo(Duration.ZERO) > 0;
    }

    /** Whether the entry expired less than this long ago. A null is never served stale. */
    default boolean isWithin(Entry entry, Duration window) {
        return !entry.isNegative() && remaining(entry).plus(window).compareTo(Duration.ZERO) > 0;
    }

    /** A draw from [0, 1). */
    double random();

    // Loading

    /** Runs the loader and stores its result over whatever is there. */
    Lookup recompute(Trigger trigger);

    /**
     * Runs the loader, stores its result if the lease still holds, and frees the lease. After a failure, the next
     * attempts for this key are spaced out.
     */
    Lookup recompute(Trigger trigger, Lease lease);

    /** Whether this key's latest load under a lease failed, here or on another instance. */
    boolean isFailing();

    // Deciding who loads

    /** Tries once for the fleet's lock, for a fixed time. */
    Lease lock(Duration ttl);

    /**
     * Looks for an entry that this request has not seen, and if there is none tries once for a short lease that is
     * renewed until it is closed. It takes one round trip, and throws if another instance's load has just failed.
     */
    Lease lease();

    /**
     * Brings the key's next entry, with one load for the whole fleet: it finds one, loads it under the lease, or
     * waits for the lease's holder. A hit means that the entry was there already, and it may be stale.
     *
     * @param willDo whether an entry that it finds makes the load needless
     */
    default Lookup recomputeOnce(Trigger trigger, Predicate<Entry> willDo) {
        boolean waited = false;
        while (true) {
            try (Lease lease = lease()) {
                if (lease.allowsQuery()) {
                    return recompute(trigger, lease);
                }
                Entry found = lease.found().orElse(null);
                if (found == null) {
                    // A result ends this wait at once. Without one, we look again in case the holder has died.
                    awaitResult(Duration.ofMillis(50));
                    waited = true;
                } else if (willDo.test(found)) {
                    return waited && isFresh(found) ? Lookup.collapsed(found) : Lookup.hit(found);
                }
            }
        }
    }

    /** Runs the task, or shares the result of the one that this instance is already running for the key. */
    Lookup share(Supplier<Lookup> task);

    /** Like {@link #inBackground}, unless this instance is already running a task for the key, or backing off. */
    void shareInBackground(Supplier<Lookup> task);

    /**
     * Runs the task on another thread once the strategy has answered. Under {@code refresh: caller} the request's
     * own thread runs it, and the request gets what it loads.
     */
    void inBackground(Runnable task);

    // Waiting

    void sleep(Duration duration);

    /** Sleeps, but wakes as soon as another instance stores a result for the key. */
    void awaitResult(Duration atMost);
}
