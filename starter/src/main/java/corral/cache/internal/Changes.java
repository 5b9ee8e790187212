package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries invalidations and refresh marks to the fleet and from it, and queues those that the store refuses. */
final class Changes<V> {

    /** Past this many, a change is queued for all keys instead. */
    static final int MAX_QUEUED = 10_000;

    private record Queued(Kind kind, @Nullable String key) {}

    private static final Queued CLEAR = new Queued(Kind.INVALIDATED, null);

    private final Store store;
    private final NearCache<V> near;
    private final Scheduler scheduler;
    private final Counts counts;
    private final Supplier<Duration> longestLife;
    private final Consumer<Change> subscriber;

    /** Each change has a new ticket each time, so that one which is repeated while it is being sent stays queued. */
    private final Map<Queued, Long> queue = new ConcurrentHashMap<>();

    private final AtomicLong tickets = new AtomicLong();
    private final AtomicBoolean connecting = new AtomicBoolean();
    private final CompletableFuture<Boolean> connected = new CompletableFuture<>();
    private volatile boolean caughtUp;

    /** @param subscriber is told of each message, after it has been applied here */
    Changes(
            Store store,
            NearCache<V> near,
            Scheduler scheduler,
            Counts counts,
            Supplier<Duration> longestLife,
            Consumer<Change> subscriber) {
        this.store = store;
        this.near = near;
        this.scheduler = scheduler;
        this.counts = counts;
        this.longestLife = longestLife;
        this.subscriber = subscriber;
    }

    /**
     * Makes the first contact with the store, or waits until another thread has. It is not done when the cache is made,
     * because that may be on an async caller's thread.
     */
    void connect() {
        if (!connected.isDone() && !connecting.getAndSet(true)) {
            try {
                store.subscribe(change -> {
                    apply(change);
                    subscriber.accept(change);
                });
                readLog();
            } finally {
                connected.complete(true);
            }
        }
        connected.join();
    }

    boolean hasConnected() {
        return connected.isDone();
    }

    /** Runs every second. It makes up for lost messages, and sends what is queued. */
    void catchUp() {
        connect();
        readLog();
    }

    /** Applies the change here, and has the store record it for the fleet. Returns null if it had to be queued. */
    Store.@Nullable Recorded send(Kind kind, @Nullable String key) {
        connect();
        try {
            Store.Recorded recorded = record(kind, key);
            (kind == Kind.INVALIDATED ? counts.invalidations : counts.marks).increment();
            return recorded;
        } catch (StoreException away) {
            enqueue(kind, key);
            return null;
        }
    }

    /** See {@link Store#put}. Returns null if the store did not record it, and then leaves the rest to the caller. */
    Store.@Nullable Recorded sendPut(Key key, StoredEntry entry, long stamp, ActiveSettings settings) {
        connect();
        try {
            Store.Recorded recorded = store.put(key, entry, settings.keepFor(entry), stamp);
            apply(new Change(Kind.INVALIDATED, key.text(), recorded.at()));
            return recorded;
        } catch (StoreException away) {
            return null;
        }
    }

    /**
     * Clears the cache. If nobody else has cleared it since that time, it returns a stamp from just after this clear,
     * and otherwise {@link DelayedWrites#NO_OWN_CLEAR}.
     */
    long clearAsFirstSince(Duration time) {
        long known = near.cacheWide.invalidatedAt();
        boolean noneHeard = near.cacheWide.wereKnownAt(time);
        Store.Recorded recorded = send(Kind.INVALIDATED, null);
        return noneHeard && recorded != null && recorded.previous() <= known
                ? recorded.at() + 1
                : DelayedWrites.NO_OWN_CLEAR;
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

    /** The change is queued before it is applied, so that no read can slip an old entry in between. */
    private void enqueue(Kind kind, @Nullable String key) {
        addToQueue(kind, key);
        Duration now = scheduler.now();
        if (key == null) {
            near.changeAll(now, state -> state.advanceLocally(kind, now));
        } else {
            near.change(key, now, state -> state.advanceLocally(kind, now));
        }
    }

    /**
     * Whether the store's entry for the key can be believed. It cannot be while the store lacks an invalidation that
     * was made here, nor before this instance has learnt when the cache was last cleared.
     */
    boolean trustsStore(String key) {
        connect();
        return caughtUp && !hasQueuedInvalidation(key);
    }

    boolean hasQueuedInvalidation(String key) {
        return !queue.isEmpty() && (queue.containsKey(CLEAR) || queue.containsKey(new Queued(Kind.INVALIDATED, key)));
    }

    int queued() {
        return queue.size();
    }

    private void addToQueue(Kind kind, @Nullable String key) {
        queue.put(new Queued(kind, queue.size() < MAX_QUEUED ? key : null), tickets.incrementAndGet());
    }

    private Store.Recorded record(Kind kind, @Nullable String key) {
        Store.Recorded recorded = store.record(kind, key);
        apply(new Change(kind, key, recorded.at()));
        return recorded;
    }

    private void apply(Change change) {
        Duration now = scheduler.now();
        if (change.key() == null) {
            near.cacheWide.advance(change.kind(), change.at(), now);
        } else if (change.kind() != Kind.STORED) {
            near.change(change.key(), now, state -> state.advance(change.kind(), change.at(), now));
        }
    }

    private void readLog() {
        try {
            store.changes(longestLife.get()).forEach(this::apply);
            caughtUp = true;
            sendQueued();
        } catch (StoreException away) {
            // The next second tries again.
        }
    }

    private void sendQueued() {
        Map<Queued, Long> batch = Map.copyOf(queue);
        if (batch.containsKey(CLEAR)) {
            record(Kind.INVALIDATED, null);
            batch.forEach(queue::remove);
            return;
        }
        batch.entrySet().stream().sorted(Map.Entry.comparingByValue()).forEach(oldest -> {
            record(oldest.getKey().kind(), oldest.getKey().key());
            queue.remove(oldest.getKey(), oldest.getValue());
        });
    }
}
