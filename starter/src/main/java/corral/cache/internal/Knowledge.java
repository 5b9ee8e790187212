package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.internal.Change.Kind;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one cache on this instance knows of the fleet's changes, and whether that is enough to answer or to store. */
final class Knowledge<V> implements Membership.Follower {

    private static final int NEVER = -1;

    private final Store store;
    private final Membership membership;
    private final NearCache<V> near;
    private final Scheduler scheduler;
    private final Supplier<ActiveSettings> settings;
    private final Consumer<Change> subscriber;

    private volatile boolean following;
    private volatile long doubtedUpTo;

    /** The membership's count of losses when the time of the last clear was read. After another, it is read again. */
    private volatile int clearReadAt = NEVER;

    /** @param subscriber is told of each change, after it has been applied here */
    Knowledge(
            Store store,
            Membership membership,
            NearCache<V> near,
            Scheduler scheduler,
            Supplier<ActiveSettings> settings,
            Consumer<Change> subscriber) {
        this.store = store;
        this.membership = membership;
        this.near = near;
        this.scheduler = scheduler;
        this.settings = settings;
        this.subscriber = subscriber;
    }

    /** It is not done when the cache is made, because that may be on a thread that must not wait for the store. */
    void connect() {
        if (!following) {
            membership.keepFor(settings.get().longestLife());
            membership.follow(store.cache(), this);
            membership.join();
            following = true;
        }
    }

    /** For an entry that lives longer than the cache's TTL. If the store forgot the cache's changes, it would be a miss. */
    void keepChangesFor(Duration life) {
        membership.keepFor(life);
    }

    /** What a call that arrives now may be given. It may take a round trip, and comes before the call finds its key. */
    Trust trust() {
        connect();
        long arrived = scheduler.nanoTime();
        return trust(arrived, membership.confirm());
    }

    /** The same without blocking. It is there at once, unless a round trip is needed to tell. */
    CompletableFuture<Trust> trustLater() {
        long now = scheduler.nanoTime();
        boolean inTerm = membership.isInTerm(now);
        return following && (inTerm || membership.isAlone(now))
                ? CompletableFuture.completedFuture(trust(now, inTerm))
                : CompletableFuture.supplyAsync(this::trust, scheduler::queue);
    }

    /** Whether a value that was current at this time still is, as far as can be told without a round trip. */
    boolean isStillCurrent(Key key, Lifetime lifetime, Duration time) {
        long now = scheduler.nanoTime();
        // The key is opened again, because invalidations do not reach a state that the near cache has dropped.
        return trust(now, membership.isInTerm(now)).allowsValueFrom(time)
                && (membership.isInTerm(now) || membership.isAlone(now))
                && near.open(key).isUnchangedSince(time)
                && near.cacheWide.lastEvictionOf(key.text(), lifetime).wasKnownAt(time);
    }

    /**
     * Asks the store when the cache was last cleared, unless that is known. Returns whether it is known now. Until it is,
     * no entry of the store can be believed.
     */
    boolean learnLastClear() {
        connect();
        int losses = membership.losses();
        if (clearReadAt != losses && membership.epoch() != 0 && !membership.isAlone(scheduler.nanoTime())) {
            try {
                Store.Marks marks = store.marks();
                near.cacheWide.advance(marks.invalidatedAt(), marks.markedAt(), scheduler.now());
                clearReadAt = marks.epoch() == membership.epoch() ? losses : NEVER;
            } catch (StoreException away) {
                return false;
            }
        }
        return clearReadAt == losses;
    }

    /** The store keeps nothing of the invalidation of a key that nobody had cached, but each instance hears of it. */
    boolean heardOfInvalidation(String text) {
        Duration since = scheduler.now().minus(settings.get().longestLife());
        return membership.confirm() && membership.recent.anySince(store.cache(), text, since);
    }

    /** Whether the store may have lost a clear that came after this entry. */
    boolean mayBeCleared(Copy<V> copy) {
        return copy.dataStamp() <= membership.clearsKnownSince();
    }

    /**
     * The stamps for data that may be as old as {@code asOf}, such as a transaction's snapshot.
     *
     * <p>A transaction begins, and later misses a key that has no fence. The fence that it sets says nothing of the time
     * between, in which the key may have been evicted. But that eviction would be in the log. So if this instance has
     * read the log and heard of none, the value is stamped as if it had been read just after the fence was set.
     *
     * @param reply the store's latest about this key, or null if there is none
     */
    Stamps stampsAsOf(KeyState<V> state, Duration asOf, @Nullable StoreReply<V> reply) {
        long dataStamp = state.stampAsOf(asOf, reply);
        if (reply != null && dataStamp > reply.snapshot().fence()) {
            return new Stamps(dataStamp, dataStamp);
        }
        boolean unchanged =
                (reply == null || membership.readUpTo(reply.snapshot().logEnd(), reply.arrived()))
                        && membership.recent.noneSince(store.cache(), state.text, asOf);
        if (!unchanged) {
            return Stamps.TOO_OLD;
        }
        return new Stamps(reply == null ? dataStamp : reply.snapshot().fence() + 1, dataStamp);
    }

    @Override
    public void hear(Change change) {
        near.apply(change, scheduler.now());
        subscriber.accept(change);
    }

    @Override
    public void lostChanges(long until, boolean mayBeOld) {
        if (mayBeOld && !Trust.outlastsAWrite(settings.get().properties())) {
            near.dropAll(scheduler.now());
            return;
        }
        doubtedUpTo = mayBeOld ? Math.max(doubtedUpTo, until) : doubtedUpTo;
        near.apply(new Change(Kind.MARKED, null, until), scheduler.now());
    }

    private Trust trust(long arrived, boolean confirmed) {
        long confirmedAt = membership.confirmedAt();
        return new Trust(
                arrived,
                confirmed,
                confirmedAt,
                doubtedUpTo,
                Trust.allowanceOf(settings.get().properties()));
    }
}
