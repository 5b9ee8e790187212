package corral.cache.internal;

import corral.cache.Cache.Inspection;
import corral.cache.Codec;
import corral.cache.Scheduler;
import corral.cache.internal.Store.Snapshot;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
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

    /** Asks about one key. Returns null if the store is away. */
    @Nullable
    StoreReply<V> ask(KeyState<V> state, ActiveSettings settings, Store.Query query) {
        Question<V> question = new Question<>(state, query, reply -> {});
        ask(List.of(question), settings);
        return question.reply();
    }

    /** Calls {@link Store#read}, takes in all that the replies tell, and answers each question. */
    void ask(List<Question<V>> questions, ActiveSettings settings) {
        try {
            List<Question<V>> sent = new ArrayList<>(questions.size());
            List<Store.Request> requests = new ArrayList<>(questions.size());
            boolean knowsLastClear = !questions.isEmpty() && knowledge.learnLastClear();
            for (Question<V> question : questions) {
                if (knowsLastClear && !changes.hasQueuedInvalidation(question.state.text)) {
                    sent.add(question);
                    requests.add(new Store.Request(question.state.key(), question.query));
                }
            }
            // Read before the call, so that a slow reply makes a copy look older and never younger.
            Duration asked = scheduler.now();
            List<@Nullable Snapshot> snapshots = sent.isEmpty() ? List.of() : store.read(requests);
            Duration arrived = scheduler.now();
            for (int i = 0; i < sent.size(); i++) {
                Snapshot snapshot = snapshots.get(i);
                sent.get(i).answer(snapshot == null ? null : takeIn(sent.get(i), snapshot, asked, arrived, settings));
            }
        } finally {
            questions.forEach(question -> question.answer(null));
        }
    }

    /** A read has met this copy. If it expires when idle, that makes it last longer, here and in the store. */
    void noteRead(KeyState<V> state, Copy<V> copy) {
        Duration idle = copy.lifetime().idle();
        if (idle == null) {
            return;
        }
        Duration now = scheduler.now();
        if (!copy.isFresh(now)) {
            // Reads on other instances may have kept the store's entry alive, so it is to be sent again.
            state.drop(copy);
            state.lastStoreStamp = 0;
        } else if (copy.restartLife(now.toNanos())) {
            store.touch(state.key(), copy.stamp(), idle);
        }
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
        boolean unused = knowledge.learnLastClear();
        Duration asked = scheduler.now();
        Snapshot shared = store.read(List.of(new Store.Request(key, Store.Query.of(0, Store.Purpose.LOOK))))
                .get(0);
        if (shared == null) {
            return new Inspection(nearCopy, null, loading, false, false, false);
        }
        Validity scratch = new Validity(key.text(), near.cacheWide, 0);
        scratch.advance(shared.invalidatedAt(), shared.markedAt(), asked);
        return new Inspection(
                nearCopy,
                describe(copyOf(shared, asked, settings), scratch),
                loading,
                shared.holder() != Store.Holder.NOBODY,
                shared.invalidatedAt() > 0 || knowledge.heardOfInvalidation(key.text()),
                true);
    }

    private @Nullable StoreReply<V> takeIn(
            Question<V> question, Snapshot snapshot, Duration asked, Duration arrived, ActiveSettings settings) {
        KeyState<V> state = question.state;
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
        if (question.query.knownStamp() != Store.NO_ENTRY_WANTED) {
            state.lastStoreStamp = snapshot.stamp();
        }
        return new StoreReply<>(snapshot, copy, arrived);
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
