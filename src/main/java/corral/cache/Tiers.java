package corral.cache;

import com.google.common.collect.Lists;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Moves entries and invalidations between the shared store and the near cache. */
final class Tiers {

    private static final int SWEEP_BATCH = 500;

    private final Store store;
    private final NearCache near;
    private final Scheduler scheduler;
    private final CacheListener listener;

    Tiers(Store store, NearCache near, Scheduler scheduler, CacheListener listener) {
        this.store = store;
        this.near = near;
        this.scheduler = scheduler;
        this.listener = listener;
    }

    /** Reads the shared entry and keeps a copy. A store that is away reads as a miss. */
    Optional<Entry> read(KeyState state) {
        try {
            return fetch(state);
        } catch (StoreException away) {
            return Optional.empty();
        }
    }

    /** A plain write, on which the last writer wins. Returns whether the store took it. */
    boolean write(KeyState state, Entry entry, Duration keepFor) {
        try {
            if (store.write(state.key(), entry.stored(), keepFor, null)) {
                near.keep(state, entry);
                return true;
            }
            listener.fenced();
            fetch(state);
            return false;
        } catch (StoreException away) {
            return false;
        }
    }

    /** A write that the store takes only from the lease's holder. Returns whether either tier kept it. */
    boolean writeFenced(KeyState state, Entry entry, Duration keepFor, Lease lease) {
        boolean fenced = false;
        try {
            if (lease.state() == Lease.State.GRANTED) {
                fenced = !store.write(state.key(), entry.stored(), keepFor, lease.token());
            }
            if (fenced) {
                listener.fenced();
                // Learn why. After an invalidation or a successor's write, the near cache refuses it too.
                fetch(state);
            }
        } catch (StoreException away) {
            if (fenced) {
                return false;
            }
        }
        return near.keep(state, entry);
    }

    void invalidate(String key) {
        Instant at = store.invalidate(key);
        near.find(key).ifPresent(state -> state.invalidate(at));
        listener.invalidated();
    }

    /** A message from the fleet: drop what it invalidates, wake the waiter, and fetch the new value. */
    void onMessage(String key, Instant invalidatedAt) {
        near.find(key).ifPresent(state -> {
            state.invalidate(invalidatedAt);
            state.announce();
            if (state.entry().isPresent()) {
                scheduler.tryRun(() -> read(state));
            }
        });
    }

    /** Asks the store for invalidations. Messages make them quick; this makes them sure. */
    void sweep() {
        List<String> keys =
                near.all().stream().filter(KeyState::isInUse).map(KeyState::key).toList();
        for (List<String> batch : Lists.partition(keys, SWEEP_BATCH)) {
            try {
                store.invalidations(batch).forEach((key, at) -> near.find(key).ifPresent(s -> s.invalidate(at)));
            } catch (StoreException away) {
                // The next sweep asks again.
            }
        }
    }

    private Optional<Entry> fetch(KeyState state) {
        // Read before the call, so that a slow reply makes the copy look older and never younger.
        Duration asked = scheduler.now();
        Store.Snapshot snapshot = store.read(state.key());
        state.invalidate(snapshot.invalidatedAt());
        state.sawStoreTime(snapshot.now());
        Optional<Entry> entry = Optional.ofNullable(snapshot.entry())
                // A stamp from the future has no knowable age.
                .filter(stored -> !stored.stamp().isAfter(snapshot.now()))
                .map(stored -> new Entry(stored, asked.minus(Duration.between(stored.stamp(), snapshot.now()))))
                .filter(state::isValid);
        entry.ifPresent(found -> near.keep(state, found));
        return entry;
    }
}
