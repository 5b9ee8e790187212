package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries invalidations and refresh marks to the fleet and from it, and queues those that the store refuses. */
final class Changes<V> {

    /** Past this many, a change is queued for all keys instead. */
    static final int MAX_QUEUED = 10_000;

    private static final int MAX_RECENT = 16;

    private record Queued(Kind kind, @Nullable String key) {}

    /** A change, and when this instance learnt of it. One that is only queued has no time in the store. */
    private record Heard(@Nullable String key, long storeTime, Duration when) {}

    private static final Queued CLEAR = new Queued(Kind.INVALIDATED, null);

    private final Store store;
    private final NearCache<V> near;
    private final Scheduler scheduler;

    /** Each change has a new ticket each time, so that one which is repeated while it is being sent stays queued. */
    private final Map<Queued, Long> queue = new ConcurrentHashMap<>();

    private final AtomicLong tickets = new AtomicLong();

    private volatile boolean caughtUp;

    private volatile @Nullable Heard latest;

    /** The last few that were the latest, newest first. One call may make several changes. */
    private volatile List<Heard> recent = List.of();

    Changes(Store store, NearCache<V> near, Scheduler scheduler) {
        this.scheduler = scheduler;
        this.store = store;
        this.near = near;
    }

    /** Applies the change here, and returns whether the store recorded it for the fleet. */
    boolean send(Kind kind, @Nullable String key) {
        try {
            apply(new Change(kind, key, store.record(kind, key)));
            return true;
        } catch (StoreException away) {
            enqueue(kind, key);
            return false;
        }
    }

    /** The change is queued before it is applied, so that no read can slip an old entry in between. */
    void enqueue(Kind kind, @Nullable String key) {
        queue.put(new Queued(kind, queue.size() < MAX_QUEUED ? key : null), tickets.incrementAndGet());
        latest = new Heard(key, 0, scheduler.now());
        if (key == null) {
            near.all().forEach(state -> state.advanceAlone(kind));
        } else {
            KeyState<V> state = near.find(key);
            if (state != null) {
                state.advanceAlone(kind);
            }
        }
    }

    void apply(Change change) {
        String key = change.key();
        Marks marks = key == null ? near.marks : near.find(key);
        if (marks != null) {
            marks.advance(change.kind(), change.at());
        }
        Heard before = latest;
        if (change.kind() == Kind.INVALIDATED && (before == null || change.at() > before.storeTime())) {
            Heard heard = new Heard(key, change.at(), scheduler.now());
            latest = heard;
            recent = Stream.concat(Stream.of(heard), recent.stream().limit(MAX_RECENT - 1))
                    .toList();
        }
    }

    /** Whether a time in the store may be later than a time on this instance's clock, given the store's last reply. */
    boolean mayBeAfter(long storeTime, Duration time, long storeNow) {
        return storeTime > storeNow - scheduler.now().minus(time).toNanos() / 1000
                && recent.stream()
                        .noneMatch(heard ->
                                heard.storeTime() >= storeTime && heard.when().compareTo(time) <= 0);
    }

    /**
     * Moves a stamp for now back to an earlier time. That errs early by a round trip, so a change that was heard just
     * before that time is allowed for. Otherwise a transaction that follows an eviction could not fill the key.
     */
    long backdate(String key, long stamp, Duration asOf) {
        long earlier = stamp - scheduler.now().minus(asOf).toNanos() / 1000 - 1;
        Heard heard = latest;
        if (heard != null && heard.when().compareTo(asOf) > 0) {
            return earlier;
        }
        boolean applies = heard != null && (heard.key() == null || key.equals(heard.key()));
        return Math.min(stamp, Math.max(earlier, heard != null && applies ? heard.storeTime() + 2 : 1));
    }

    /** Runs every second. It makes up for lost messages, and sends what is queued. */
    void catchUp(Duration longestLife) {
        try {
            store.changes(longestLife).forEach(this::apply);
            caughtUp = true;
            sendQueued();
        } catch (StoreException away) {
            // The next second tries again.
        }
    }

    /**
     * Whether the store's entry for the key can be believed. It cannot be while the store lacks an invalidation that
     * was made here, nor before this instance has learnt when the cache was last cleared.
     */
    boolean trustsStore(String key) {
        return caughtUp
                && (queue.isEmpty()
                        || !(queue.containsKey(CLEAR) || queue.containsKey(new Queued(Kind.INVALIDATED, key))));
    }

    int queued() {
        return queue.size();
    }

    private void sendQueued() {
        Map<Queued, Long> batch = Map.copyOf(queue);
        if (batch.containsKey(CLEAR)) {
            apply(new Change(Kind.INVALIDATED, null, store.record(Kind.INVALIDATED, null)));
            batch.forEach(queue::remove);
            return;
        }
        batch.entrySet().stream().sorted(Map.Entry.comparingByValue()).forEach(oldest -> {
            Queued change = oldest.getKey();
            apply(new Change(change.kind(), change.key(), store.record(change.kind(), change.key())));
            queue.remove(change, oldest.getValue());
        });
    }
}
