package corral.cache.internal;

import corral.cache.internal.Store.Verdict;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Stores values, whether they were loaded or put. The near cache and the store each apply {@link Validity}'s rule. */
record EntryWriter<V>(Entries<V> entries, Leases<V> leases) {

    /** Throws whatever the codec throws, or IllegalArgumentException for a value that is too large. */
    Encoded encode(@Nullable V value, ActiveSettings settings) {
        Encoded encoded = new Encoded(value == null ? null : entries.codec().encode(value));
        if (encoded.size() > settings.properties().maxValueBytes()) {
            throw new Uncached.TooLarge(encoded.size(), settings.properties().maxValueBytes());
        }
        return encoded;
    }

    /** Gives the value its jittered life. An age counts from the stamp, so the life is less by what the data is older. */
    StoredEntry entryOf(Encoded value, Stamps stamps, Duration cost, ActiveSettings settings) {
        Duration freshFor = settings.freshFor(
                value.bytes() == null, cost, entries.scheduler().random());
        long olderBy = Math.max(0, stamps.stamp() - stamps.dataStamp());
        return new StoredEntry(
                value.bytes(),
                stamps.stamp(),
                stamps.dataStamp() == stamps.stamp() ? StoredEntry.SAME_AS_STAMP : stamps.dataStamp(),
                Durations.max(Duration.ZERO, freshFor.minusMillis(olderBy / 1000)),
                cost);
    }

    /**
     * Sends a load's result to the store, and returns whether the store kept it.
     *
     * @param lease if it is still held, the write ends it, and lands only if the store agrees that it was held
     */
    boolean store(
            KeyState<V> state,
            StoredEntry entry,
            boolean fenced,
            @Nullable LeaseAttempt lease,
            ActiveSettings settings) {
        String token = lease != null && lease.isHeld() ? lease.token() : null;
        Store.Written written;
        try {
            if (token == null && !entries.trustsStore(state.text)) {
                return false;
            }
            written = entries.store().write(state.key(), entry, settings.keepFor(entry), fenced, token);
        } catch (StoreException away) {
            return false;
        }
        Verdict verdict = written.verdict();
        state.advance(written.invalidatedAt(), written.markedAt(), now());
        (verdict == Verdict.STORED ? entries.counts().puts : entries.counts().fenced).increment();
        boolean lost = verdict == Verdict.LEASE_LOST;
        // If the store has a newer entry, the near cache then refuses ours.
        StoreReply<V> present = lost || verdict == Verdict.OUTDATED
                ? entries.ask(state, settings, Store.Query.of(0, Store.Purpose.LOOK))
                : null;
        if (lease != null && token != null) {
            lease.forget();
            boolean hasSuccessor = present != null
                    && (present.copy() != null || present.snapshot().holder() != Store.Holder.NOBODY);
            if (!(lease.allowedTakeover() && lost && hasSuccessor)) {
                leases.count(!lost);
            }
        }
        return verdict == Verdict.STORED;
    }

    /**
     * Invalidates the key, and in the same step stores the value if it is valid. See {@link Changes} for the result.
     *
     * <p>A and B both save product 7, and their calls overlap. Nothing here can tell which row the database kept. But
     * the second put to arrive finds the key invalidated since its writer began, so it only evicts.
     *
     * @param asOf when the writer began, or null if its value is current by definition
     * @param afterOwnClear the stamp from just after the writer's own clear, which must not void its later puts
     * @throws RuntimeException from the codec, before anything has changed
     */
    CompletableFuture<Boolean> put(
            KeyState<V> state, Encoded value, @Nullable Duration asOf, long afterOwnClear, ActiveSettings settings) {
        entries.knowledge().connect();
        long stamp = Store.CURRENT;
        long dataStamp = StoredEntry.SAME_AS_STAMP;
        boolean knowsFence = true;
        if (asOf != null) {
            StoreReply<V> reply = entries.askForTimes(state, settings);
            Stamps stamps = entries.knowledge().stampsAsOf(state, asOf, reply);
            stamp = stamps.stamp();
            dataStamp = afterOwnClear == DelayedWrites.NO_OWN_CLEAR ? stamps.dataStamp() : afterOwnClear;
            if (!state.knownInvalidations().predate(stamp, dataStamp)) {
                return entries.changes().sendEviction(state.key());
            }
            knowsFence = reply != null;
        }
        StoredEntry entry = entryOf(value, new Stamps(0, dataStamp), Duration.ZERO, settings);
        // Decoded first, so that a value which cannot be read back is refused before the store has it.
        Copy<V> copy = new Copy<>(entry, now(), entries.codec(), settings);
        Changes.Sent sent = entries.changes().sendPut(state.key(), entry, knowsFence ? stamp : 0, settings);
        Store.Recorded recorded = sent.recorded();
        long storedAs = recorded == null
                ? entries.changes().putLocally(state.key(), stamp)
                : recorded.stored() ? recorded.at() + 1 : 0;
        if (storedAs > 0 && (recorded == null || entries.trustsStore(state.text))) {
            keep(state, new Copy<>(copy, storedAs), recorded != null);
            entries.counts().puts.increment();
        }
        return sent.done();
    }

    /** Returns whether the near cache kept it. */
    boolean keep(KeyState<V> state, Copy<V> copy, boolean isInStore) {
        boolean kept = entries.near().keep(state, copy);
        if (isInStore) {
            // Only now, because a read that knows the stamp no longer asks the store for this entry.
            state.lastStoreStamp = copy.stamp();
        }
        return kept;
    }

    private Duration now() {
        return entries.scheduler().now();
    }
}
