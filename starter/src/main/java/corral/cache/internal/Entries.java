package corral.cache.internal;

import corral.cache.Cache.Inspection;
import corral.cache.Codec;
import corral.cache.Scheduler;
import corral.cache.internal.Store.Snapshot;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Reads entries from the store into the near cache. {@link EntryWriter} goes the other way. */
record Entries<V>(
        Store store,
        NearCache<V> near,
        Changes<V> changes,
        Knowledge<V> knowledge,
        Codec<V> codec,
        Scheduler scheduler,
        Counts counts) {

    /** Reads the fleet's entry and keeps a copy. A store that is away reads as a miss. */
    @Nullable
    Copy<V> read(KeyState<V> state, ActiveSettings settings, Store.Purpose purpose) {
        StoreReply<V> reply = ask(state, settings, Store.Query.of(0, purpose));
        Copy<V> copy = reply == null ? null : reply.copy();
        return copy != null && state.isValid(copy) ? copy : null;
    }

    /** Asks the store only for its time and the key's last changes. Returns null if it is away. */
    @Nullable
    StoreReply<V> askForTimes(KeyState<V> state, ActiveSettings settings) {
        return ask(state, settings, Store.Query.of(Store.NO_ENTRY_WANTED, Store.Purpose.LOAD_OLDER_DATA));
    }

    /** Calls {@link Store#read}, and takes in all that the reply tells. Returns null if the store is away. */
    @Nullable
    StoreReply<V> ask(KeyState<V> state, ActiveSettings settings, Store.Query query) {
        if (!trustsStore(state.text)) {
            return null;
        }
        // Read before the call, so that a slow reply makes the copy look older and never younger.
        Duration asked = scheduler.now();
        Snapshot snapshot;
        try {
            snapshot = store.read(state.key(), query);
        } catch (StoreException away) {
            return null;
        }
        Duration arrived = scheduler.now();
        state.stampLaterThan(Math.max(Math.max(snapshot.now() - 1, snapshot.fence()), snapshot.stamp()));
        state.advance(snapshot.invalidatedAt(), snapshot.markedAt(), arrived);
        // An invalidation may have been queued while we waited. One queued from here on covers this entry.
        if (!trustsStore(state.text)) {
            return null;
        }
        Copy<V> copy = copyOf(snapshot, asked, settings);
        if (copy != null) {
            near.keep(state, copy);
        }
        if (query.knownStamp() != Store.NO_ENTRY_WANTED) {
            state.lastStoreStamp = snapshot.stamp();
        }
        return new StoreReply<>(snapshot, copy, arrived);
    }

    /**
     * Whether the store's entry for the key can be believed. It cannot be while the store lacks an invalidation that
     * was made here, nor before this instance has learnt when the cache was last cleared.
     */
    boolean trustsStore(String key) {
        return knowledge.learnLastClear() && !changes.hasQueuedInvalidation(key);
    }

    /** Looks at a key without loading it, and without leaving anything behind. */
    Inspection inspect(Key key, ActiveSettings settings) {
        KeyState<V> held = near.find(key.text()).stream()
                .filter(state -> state.key().equals(key))
                .findAny()
                .orElse(null);
        Inspection.Held nearCopy = held == null ? null : describe(held.copy(), held);
        boolean loading = held != null && held.flight() != null;
        try {
            boolean unused = knowledge.learnLastClear();
            Duration asked = scheduler.now();
            Store.Snapshot shared = store.read(key, Store.Query.of(0, Store.Purpose.LOOK));
            Validity scratch = new Validity(near.cacheWide, 0);
            scratch.advance(shared.invalidatedAt(), shared.markedAt(), asked);
            return new Inspection(
                    nearCopy,
                    describe(copyOf(shared, asked, settings), scratch),
                    loading,
                    shared.holder() != Store.Holder.NOBODY,
                    shared.invalidatedAt() > 0,
                    true);
        } catch (StoreException away) {
            return new Inspection(nearCopy, null, loading, false, false, false);
        }
    }

    private Inspection.@Nullable Held describe(@Nullable Copy<V> copy, Validity validity) {
        return copy == null || !validity.isValid(copy)
                ? null
                : new Inspection.Held(copy.age(scheduler.now()), copy.freshFor(), validity.isMarked(copy));
    }

    private @Nullable Copy<V> copyOf(Snapshot snapshot, Duration asked, ActiveSettings settings) {
        StoredEntry entry = snapshot.entry();
        if (entry == null) {
            return null;
        }
        try {
            Duration age = Duration.of(Math.max(0, snapshot.now() - entry.stamp()), ChronoUnit.MICROS);
            Copy<V> copy = new Copy<>(entry, asked.minus(age), codec, settings);
            return knowledge.mayBeCleared(copy) ? null : copy;
        } catch (RuntimeException unreadable) {
            return null;
        }
    }
}
