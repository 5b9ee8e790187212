package corral.cache.internal;

import corral.cache.internal.Store.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores values, whether they were loaded or put. The near cache and the store each apply {@link Validity}'s rule. */
record EntryWriter<V>(Entries<V> entries, Leases<V> leases) {

    /**
     * A load's result on its way to the store.
     *
     * @param lease if it is still held, the write ends it, and lands only if the store agrees that it was held
     */
    record Outgoing<V>(
            KeyState<V> state,
            StoredEntry entry,
            Copy<V> copy,
            Claim.Visibility visibility,
            @Nullable LeaseAttempt lease,
            ActiveSettings settings) {}

    /** Throws whatever the codec throws, or IllegalArgumentException for a value that is too large. */
    Encoded encode(@Nullable V value, Lifetime lifetime, ActiveSettings settings) {
        Duration madeAt = now();
        Encoded encoded = new Encoded(value == null ? null : entries.codec().encode(value), lifetime, madeAt);
        if (encoded.size() > settings.properties().maxValueBytes()) {
            throw new Uncached.TooLarge(encoded.size(), settings.properties().maxValueBytes());
        }
        return encoded;
    }

    /**
     * Gives the value its life. An age counts from the stamp, so the life is less by what the data is older.
     *
     * @param draw from [0, 1), for the jitter
     */
    StoredEntry entryOf(Encoded value, Stamps stamps, Duration cost, double draw, ActiveSettings settings) {
        Duration freshFor = settings.freshFor(value, now(), cost, draw);
        if (value.lifetime().ttl() != null) {
            entries.knowledge().keepChangesFor(value.lifetime().ttl());
        }
        long olderBy = Math.max(0, stamps.stamp() - stamps.dataStamp());
        return new StoredEntry(
                value.bytes(),
                stamps.stamp(),
                stamps.dataStamp() == stamps.stamp() ? StoredEntry.SAME_AS_STAMP : stamps.dataStamp(),
                Durations.max(Duration.ZERO, freshFor.minusMillis(olderBy / 1000)),
                cost,
                value.lifetime());
    }

    /** Sends loads' results to the store in one round trip. Returns the positions of those that it kept. */
    BitSet store(List<Outgoing<V>> results) {
        List<Integer> positions = new ArrayList<>(results.size());
        List<Store.Loaded> sent = new ArrayList<>(results.size());
        for (int i = 0; i < results.size(); i++) {
            Outgoing<V> result = results.get(i);
            LeaseAttempt lease = result.lease();
            String token = lease != null && lease.isHeld() ? lease.token() : null;
            boolean isForFleet = result.visibility() != Claim.Visibility.INSTANCE;
            if (isForFleet && (token != null || entries.trustsStore(result.state().text))) {
                boolean fenced = result.visibility() == Claim.Visibility.FLEET;
                Duration keepFor = result.settings().keepFor(result.entry());
                positions.add(i);
                sent.add(new Store.Loaded(result.state().key(), result.entry(), keepFor, fenced, token));
            }
        }
        BitSet stored = new BitSet();
        if (sent.isEmpty()) {
            return stored;
        }
        List<Store.@Nullable Written> answers = entries.store().write(sent);
        List<Question<V>> turnedAway = new ArrayList<>(0);
        for (int i = 0; i < sent.size(); i++) {
            Store.Written written = answers.get(i);
            if (written != null) {
                stored.set(positions.get(i), written.verdict() == Verdict.STORED);
                takeIn(results.get(positions.get(i)), sent.get(i).token() != null, written, turnedAway);
            }
        }
        // If the store has a newer entry, the near cache then refuses ours.
        entries.ask(turnedAway, results.get(0).settings());
        return stored;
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
        StoredEntry entry = entryOf(
                value,
                new Stamps(0, dataStamp),
                Duration.ZERO,
                entries.scheduler().random(),
                settings);
        // Decoded first, so that a value which cannot be read back is refused before the store has it.
        Copy<V> copy = new Copy<>(entry, now(), entries.codec(), settings);
        // An eviction that the store did not record has no stamp to compare with. One that comes after this reaches the
        // copy.
        boolean tagWasEvicted = asOf != null
                && entries.near()
                                .cacheWide
                                .lastEvictionOf(state.text, value.lifetime())
                                .unrecordedAt()
                        >= asOf.toNanos();
        if (tagWasEvicted || entry.freshFor().isZero()) {
            return entries.changes().sendEviction(state.key());
        }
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

    /** @param turnedAway gets a question if the store may have a newer entry */
    private void takeIn(Outgoing<V> result, boolean hadLease, Store.Written written, List<Question<V>> turnedAway) {
        Verdict verdict = written.verdict();
        result.state().advance(written.invalidatedAt(), written.markedAt(), now());
        (verdict == Verdict.STORED ? entries.counts().puts : entries.counts().fenced).increment();
        boolean lost = verdict == Verdict.LEASE_LOST;
        LeaseAttempt lease = hadLease ? result.lease() : null;
        Consumer<@Nullable StoreReply<V>> endLease = present -> {
            boolean hasSuccessor = present != null
                    && (present.copy() != null || present.snapshot().holder() != Store.Holder.NOBODY);
            if (lease != null) {
                lease.forget();
                if (!(lease.allowedTakeover() && lost && hasSuccessor)) {
                    leases.count(!lost);
                }
            }
        };
        if (lost || verdict == Verdict.OUTDATED) {
            turnedAway.add(new Question<>(result.state(), Store.Query.of(0, Store.Purpose.LOOK), endLease));
        } else {
            endLease.accept(null);
        }
    }

    private Duration now() {
        return entries.scheduler().now();
    }
}
