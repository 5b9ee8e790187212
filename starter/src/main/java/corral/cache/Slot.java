package corral.cache;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * One key's operations, handed to a {@link Strategy} for one request. None of them fails because Redis is away.
 * Those that load or wait throw {@link UnavailableException}, and the waits share the request's deadline.
 */
public interface Slot extends KeyView {

    /** This instance's copy, fresh or not. It costs no round trip. */
    Optional<Entry> near();

    /** The fleet's entry, fresh or not. */
    Optional<Entry> read();

    default Optional<Entry> readFresh() {
        return read().filter(this::isFresh);
    }

    /** Runs the loader, and stores its result over whatever is there, unless the key was invalidated meanwhile. */
    Lookup recompute(Trigger trigger);

    /**
     * Serves this instance's copy or the fleet's entry, if the rule allows it. Otherwise it waits for one load in the
     * whole fleet: its own if it gets the key's lease, and else the holder's.
     */
    Lookup loadOnce(Decision.Rule rule);

    /** Tries once for the fleet's lock, for a fixed time. */
    Lease lock(Duration ttl);

    /** Runs the task, or shares the result of the one that this instance is already running for the key. */
    Lookup share(Supplier<Lookup> task);

    /** Like {@link #inBackground}, unless this instance is already running a task for the key, or backing off. */
    void shareInBackground(Supplier<Lookup> task);

    /**
     * Runs the task on another thread once the strategy has answered. Under {@code refresh: caller} the request's
     * own thread runs it, and the request gets what it loads.
     */
    void inBackground(Runnable task);

    void sleep(Duration duration);
}
