package corral.cache.internal;

import corral.cache.Codec;
import corral.cache.Scheduler;
import corral.cache.internal.Store.Snapshot;
import corral.cache.internal.Store.Verdict;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Moves entries between the store and the near cache. */
record Entries<V>(
        Store store, NearCache<V> near, Changes<V> changes, Codec<V> codec, Scheduler scheduler, Counts counts) {

    /** @param copy of the snapshot's entry, which may have been invalidated; null if it has no readable one */
    record Look<V>(Snapshot snapshot, @Nullable Copy<V> copy) {}

    /** Reads the fleet's entry and keeps a copy. A store that is away reads as a miss. */
    @Nullable
    Copy<V> read(KeyState<V> state, Settings settings) {
        try {
            Copy<V> copy = look(state, settings, () -> store.read(state.key)).copy();
            return copy != null && state.isValid(copy) ? copy : null;
        } catch (StoreException away) {
            return null;
        }
    }

    /** Asks the store about the key, and takes in all that the answer tells. Throws {@link StoreException}. */
    Look<V> look(KeyState<V> state, Settings settings, Supplier<Snapshot> question) {
        requireTrust(state);
        // Read before the call, so that a slow reply makes the copy look older and never younger.
        Duration asked = scheduler.now();
        Snapshot snapshot = question.get();
        state.sawStoreTime(Math.max(snapshot.now(), snapshot.stamp() + 1));
        state.advance(snapshot.invalidatedAt(), snapshot.markedAt());
        // An invalidation may have been queued while we waited. One queued from here on covers this entry.
        requireTrust(state);
        Copy<V> copy = copyOf(snapshot, asked, settings);
        if (copy != null) {
            near.keep(state, copy);
        }
        state.knownStamp = snapshot.stamp();
        return new Look<>(snapshot, copy);
    }

    @Nullable
    Copy<V> copyOf(Snapshot snapshot, Duration asked, Settings settings) {
        StoredEntry entry = snapshot.entry();
        if (entry == null) {
            return null;
        }
        try {
            Duration age = Duration.of(Math.max(0, snapshot.now() - entry.stamp()), ChronoUnit.MICROS);
            return new Copy<>(entry, asked.minus(age), codec, settings);
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    /** A plain write, on which the last writer wins. Returns whether the store took it. */
    boolean write(KeyState<V> state, StoredEntry entry, Copy<V> copy, Settings settings) {
        try {
            requireTrust(state);
            return send(state, entry, copy, settings, null) == Verdict.STORED;
        } catch (StoreException away) {
            near.keep(state, copy);
            return false;
        }
    }

    /** A write that the store takes only from the lease's holder. Returns whether the near cache kept it. */
    boolean writeFenced(KeyState<V> state, StoredEntry entry, Copy<V> copy, Settings settings, HeldLease lease) {
        Verdict verdict = null;
        try {
            if (lease.isHeld()) {
                verdict = send(state, entry, copy, settings, lease.token());
                lease.endedByWrite(verdict != Verdict.LEASE_LOST);
            }
        } catch (StoreException away) {
            // This instance keeps the result for itself.
        }
        if (verdict == Verdict.LEASE_LOST || verdict == Verdict.OUTDATED) {
            // If the store has a newer entry, the near cache now refuses ours.
            read(state, settings);
        }
        return verdict == Verdict.STORED ? state.isValid(copy) : near.keep(state, copy);
    }

    private Verdict send(
            KeyState<V> state, StoredEntry entry, Copy<V> copy, Settings settings, @Nullable String token) {
        Store.Written written = store.write(state.key, entry, settings.keepFor(entry), token);
        state.advance(written.invalidatedAt(), written.markedAt());
        Verdict verdict = written.verdict();
        if (verdict == Verdict.STORED) {
            near.keep(state, copy);
            counts.puts.increment();
        } else {
            counts.fenced.increment();
        }
        if (verdict == Verdict.STORED || (verdict == Verdict.INVALIDATED && token != null)) {
            state.knownStamp = entry.stamp();
        }
        return verdict;
    }

    private void requireTrust(KeyState<V> state) {
        if (!changes.trustsStore(state.key)) {
            throw new StoreException(null);
        }
    }
}
