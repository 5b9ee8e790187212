package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Store.Recorded;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends one cache's invalidations and refresh marks to the fleet, and queues those that the store refuses. Each method
 * that returns a future gives true once no instance can serve the older value, and false if the change had to be queued.
 */
final class Changes<V> {

    /** Past this many, a change is queued for all keys or all tags instead. */
    static final int MAX_QUEUED = 10_000;

    /** @param recorded null if the store did not record it */
    record Sent(@Nullable Recorded recorded, CompletableFuture<Boolean> done) {}

    private record Queued(Kind kind, @Nullable String key) {}

    private static final Queued CLEAR = new Queued(Kind.INVALIDATED, null);

    private final Store store;
    private final Membership membership;
    private final NearCache<V> near;
    private final Scheduler scheduler;
    private final Counts counts;
    private final Supplier<ActiveSettings> settings;

    /** Each change has a new ticket each time, so that one which is repeated while it is being sent stays queued. */
    private final Map<Queued, Long> queue = new ConcurrentHashMap<>();

    private final AtomicLong tickets = new AtomicLong();
    private final SharedAttempt sending = new SharedAttempt(this::sendWhatIsQueued);

    Changes(
            Store store,
            Membership membership,
            NearCache<V> near,
            Scheduler scheduler,
            Counts counts,
            Supplier<ActiveSettings> settings) {
        this.store = store;
        this.membership = membership;
        this.near = near;
        this.scheduler = scheduler;
        this.counts = counts;
        this.settings = settings;
    }

    /** It does not wait for the store, unless this is the instance's first contact with it. */
    CompletableFuture<Boolean> send(Kind kind, @Nullable String key) {
        membership.join();
        return record(kind, key).thenCompose(recorded -> finish(kind, key, recorded));
    }

    /** The same for an eviction, after which the store need not keep this variant's entry for its TTL. */
    CompletableFuture<Boolean> sendEviction(Key key) {
        membership.join();
        return applied(
                        Kind.INVALIDATED,
                        key.text(),
                        () -> store.record(Kind.INVALIDATED, key, settings.get().longestLife()))
                .thenCompose(recorded -> finish(Kind.INVALIDATED, key.text(), recorded));
    }

    /** See {@link Store#put}. If the store does not record it, the caller is to call {@link #putLocally}. */
    Sent sendPut(Key key, StoredEntry entry, long stamp, ActiveSettings inForce) {
        Recorded recorded = scheduler.join(
                applied(Kind.INVALIDATED, key.text(), () -> store.put(key, entry, inForce.keepFor(entry), stamp)));
        return new Sent(
                recorded,
                recorded == null
                        ? CompletableFuture.completedFuture(false)
                        : reachFleet(Kind.INVALIDATED, key.text(), recorded, true));
    }

    /** Evicts the keys that begin with the prefix, which is empty for a clear. See {@link #send}. */
    CompletableFuture<Boolean> sendClear(String prefix) {
        Queued clear = clearOf(prefix);
        return send(clear.kind(), clear.key());
    }

    /** The same, but it returns once the store has answered. */
    Sent recordClear(String prefix) {
        membership.join();
        Queued clear = clearOf(prefix);
        Recorded recorded = scheduler.join(record(clear.kind(), clear.key()));
        return new Sent(recorded, finish(clear.kind(), clear.key(), recorded));
    }

    /**
     * Does on this instance what the store would have done with a put, and queues its invalidation. Returns the value's
     * stamp, or 0 if the put only evicts.
     */
    long putLocally(Key key, long stamp) {
        addToQueue(Kind.INVALIDATED, key.text());
        Duration now = scheduler.now();
        AtomicLong storedAs = new AtomicLong();
        near.change(key.text(), now, state -> {
            boolean valid = state.invalidatedAt() < stamp;
            state.advanceLocally(Kind.INVALIDATED, now);
            if (valid && state.key().equals(key)) {
                storedAs.set(state.stampNow());
            }
        });
        return storedAs.get();
    }

    boolean hasQueuedInvalidation(String key) {
        return !queue.isEmpty() && (queue.containsKey(CLEAR) || queue.containsKey(new Queued(Kind.INVALIDATED, key)));
    }

    int queued() {
        return queue.size();
    }

    /** It never blocks. */
    CompletableFuture<Boolean> sendQueued() {
        return queue.isEmpty() || membership.isAlone(scheduler.nanoTime())
                ? CompletableFuture.completedFuture(queue.isEmpty())
                : sending.next();
    }

    private Queued clearOf(String prefix) {
        String head = Key.headOf(prefix);
        return head.isEmpty() ? CLEAR : new Queued(Kind.TAG_EVICTED, EvictedTags.nameOfKey(store.cache(), head));
    }

    private CompletableFuture<@Nullable Recorded> record(Kind kind, @Nullable String key) {
        return applied(
                kind,
                key,
                () -> store.record(
                        kind,
                        key == null ? null : new Key(key, ""),
                        settings.get().longestLife()));
    }

    /** Applies the change here once the store has recorded it. The result is null if it has not. */
    private CompletableFuture<@Nullable Recorded> applied(
            Kind kind, @Nullable String key, Supplier<CompletableFuture<Recorded>> recording) {
        // If the same change is queued already, this one stands for it.
        Queued same = new Queued(kind, key);
        Long ticket = queue.isEmpty() ? null : queue.get(same);
        return recording.get().<@Nullable Recorded>handle((recorded, storeIsAway) -> {
            if (recorded != null) {
                near.apply(new Change(kind, key, recorded.at()), scheduler.now());
                if (ticket != null) {
                    queue.remove(same, ticket);
                }
            }
            return recorded;
        });
    }

    /** A mark makes no value wrong, so it waits for nobody. */
    private CompletableFuture<Boolean> finish(Kind kind, @Nullable String key, @Nullable Recorded recorded) {
        if (recorded == null) {
            return enqueue(kind, key);
        }
        (kind.makesValuesWrong() ? counts.invalidations : counts.marks).increment();
        return kind.makesValuesWrong()
                ? reachFleet(kind, key, recorded, true)
                : CompletableFuture.completedFuture(true);
    }

    /** Waits for the members. If the store loses the invalidation meanwhile, it is made once more. */
    private CompletableFuture<Boolean> reachFleet(
            Kind kind, @Nullable String key, Recorded recorded, boolean mayRepeat) {
        return membership.acknowledgements.await(recorded.receipt()).thenCompose(reachedAll -> {
            if (reachedAll || !mayRepeat) {
                return reachedAll ? CompletableFuture.completedFuture(true) : enqueue(kind, key);
            }
            return record(kind, key)
                    .thenCompose(again -> again == null ? enqueue(kind, key) : reachFleet(kind, key, again, false));
        });
    }

    /** The change is queued before it is applied, so that no read can slip an old entry in between. */
    private CompletableFuture<Boolean> enqueue(Kind kind, @Nullable String key) {
        addToQueue(kind, key);
        Duration now = scheduler.now();
        if (key == null) {
            near.changeAll(now, state -> state.advanceLocally(kind, now));
        } else if (kind == Kind.TAG_EVICTED) {
            membership.tags.unrecorded(key, now.toNanos());
        } else {
            near.change(key, now, state -> state.advanceLocally(kind, now));
        }
        return CompletableFuture.completedFuture(false);
    }

    private void addToQueue(Kind kind, @Nullable String key) {
        String wider = key != null && kind == Kind.TAG_EVICTED ? EvictedTags.widened(key, true) : null;
        queue.put(new Queued(kind, queue.size() < MAX_QUEUED ? key : wider), tickets.incrementAndGet());
    }

    /** One goes ahead, to see whether the store takes changes again. A clear stands for all the others. */
    private CompletableFuture<Boolean> sendWhatIsQueued() {
        if (queue.containsKey(CLEAR)) {
            return resend(CLEAR, Map.copyOf(queue));
        }
        CompletableFuture<Boolean> first = queue.entrySet().stream()
                .min(Map.Entry.comparingByValue())
                .map(this::resend)
                .orElseGet(() -> CompletableFuture.completedFuture(true));
        return first.thenCompose(taken -> !taken
                ? first
                : CompletableFuture.allOf(Map.copyOf(queue).entrySet().stream()
                                .sorted(Map.Entry.comparingByValue())
                                .map(this::resend)
                                .toArray(CompletableFuture<?>[]::new))
                        .thenApply(all -> queue.isEmpty()));
    }

    private CompletableFuture<Boolean> resend(Map.Entry<Queued, Long> queued) {
        return resend(queued.getKey(), Map.of(queued.getKey(), queued.getValue()));
    }

    private CompletableFuture<Boolean> resend(Queued change, Map<Queued, Long> standsFor) {
        return record(change.kind(), change.key()).thenApply(recorded -> {
            if (recorded != null) {
                standsFor.forEach(queue::remove);
            }
            return recorded != null;
        });
    }
}
