package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Stores values that were not loaded through the cache. */
record Writes<V>(Entries<V> entries, Loads<V> loads, Scheduler scheduler) {

    /** A put is an invalidation, and an entry that is stamped just after it. */
    boolean put(KeyState<V> state, @Nullable V value, @Nullable Duration asOf, Settings settings) {
        Duration now = scheduler.now();
        StoredEntry entry;
        Copy<V> copy;
        try {
            entry = loads.entryOf(value, 0, Duration.ZERO, settings);
            // Decoded first, so that a value which cannot be read back is refused before Redis has it.
            copy = new Copy<>(entry, now, entries.codec(), settings);
        } catch (RuntimeException cannotEncode) {
            entries.changes().send(Kind.INVALIDATED, state.key);
            throw new IllegalArgumentException(
                    "The value cannot be cached, so the old one was evicted. " + cannotEncode.getMessage(),
                    cannotEncode);
        }
        long stamp;
        boolean recorded = true;
        try {
            Duration age = asOf == null ? Duration.ZERO : scheduler.now().minus(asOf);
            Store.Put put = entries.store().put(state.key, entry, settings.keepFor(entry), age);
            entries.changes().apply(new Change(Kind.INVALIDATED, state.key, put.invalidatedAt()));
            if (!put.stored()) {
                return true;
            }
            // The store went by an age that was already too small when it arrived.
            if (asOf != null && entries.changes().mayBeAfter(put.previous(), asOf, put.invalidatedAt())) {
                return entries.changes().send(Kind.INVALIDATED, state.key);
            }
            stamp = put.invalidatedAt() + 1;
        } catch (StoreException away) {
            entries.changes().enqueue(Kind.INVALIDATED, state.key);
            stamp = state.nextStamp();
            recorded = false;
        }
        entries.near().keep(state, new Copy<>(copy, stamp));
        if (recorded) {
            state.knownStamp = stamp;
        }
        entries.counts().puts.increment();
        return recorded;
    }

    /** See {@link Engine#fill}. */
    void fill(KeyState<V> state, @Nullable V value, Duration asOf, Duration cost, Settings settings) {
        try {
            long storeNow = entries.look(state, settings, () -> entries.store().read(state.key))
                    .snapshot()
                    .now();
            // Measured after the reply, so that a slow one makes the stamp earlier and never later.
            long stamp = entries.changes().backdate(state.key, storeNow, asOf);
            StoredEntry entry = loads.entryOf(value, stamp, cost, settings);
            Copy<V> copy = new Copy<>(entry, asOf, entries.codec(), settings);
            Copy<V> present = state.copy();
            if (state.isValid(copy) && (present == null || copy.isYoungerThan(present))) {
                entries.write(state, entry, copy, settings);
            }
        } catch (StoreException away) {
            // Without the store's clock, nothing shows that the value is newer than the key's last invalidation.
        } catch (RuntimeException cannotEncode) {
            loads.warnNotCached(cannotEncode);
        }
    }
}
