package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The right to load one key. It has the stamp that the result will carry, and the {@link Flight} with its lease, its
 * permit and its waiters. Whoever is given it runs the loader and then ends it, from any thread and at any later time.
 * If that takes too long, the flight ends by itself. The result can still be stored afterwards, if it is still valid.
 */
public final class Claim<V> {

    /** Who may be given the result. */
    enum Reach {
        CALLER,
        /** The store was away when the load began, so the stamp means nothing there. */
        INSTANCE,
        FLEET,
        /** The same, and it replaces even a newer value, as the simple strategies do. */
        FLEET_UNFENCED
    }

    private static final ThreadLocal<@Nullable Claim<?>> running = new ThreadLocal<>();

    private final Collaborators<V> cache;
    private final KeyState<V> state;
    private final ActiveSettings settings;
    private final Flight flight;
    private final Reach reach;
    private final long stamp;
    private Duration started;

    /** The time that the value's age counts from: the start of the load, or of its transaction. */
    private final Duration asOf;

    private @Nullable Claim<?> enclosing;
    private Listener.Span span = Listener.Span.NONE;
    private boolean countedByBreaker;
    private volatile boolean loading;
    private volatile Duration deadline;
    private volatile @Nullable StoredEntry result;
    private volatile @Nullable Lookup shared;
    private volatile boolean inStore;

    /**
     * @param seesDataAsOf see {@link Caller#seesDataAsOf}
     * @param reply the store's latest about the key, if there is one
     */
    Claim(
            Collaborators<V> cache,
            KeyState<V> state,
            ActiveSettings settings,
            Flight flight,
            Reach widest,
            @Nullable Duration seesDataAsOf,
            @Nullable StoreReply<V> reply) {
        this.cache = cache;
        this.state = state;
        this.settings = settings;
        this.flight = flight;
        this.stamp = seesDataAsOf == null ? state.stampNow() : state.stampAsOf(seesDataAsOf, reply);
        this.started = cache.scheduler().now();
        this.asOf = seesDataAsOf == null ? started : seesDataAsOf;
        this.deadline = started.plus(settings.properties().queryTimeout());
        boolean current = state.floor().admits(stamp, stamp)
                && started.minus(asOf).compareTo(settings.properties().ttl()) < 0;
        this.reach = current ? widest : Reach.CALLER;
        if (reach == Reach.CALLER) {
            flight.dismissWaiters(new Flight.Abandoned());
        }
    }

    /** The claim whose loader the present thread is running, if any. */
    public static @Nullable Claim<?> running() {
        return running.get();
    }

    /** Tells the loads that the present thread is running whether it holds a connection that they can use. */
    public static void threadHasConnection(boolean has) {
        for (Claim<?> claim = running.get(); claim != null; claim = claim.enclosing) {
            claim.flight.hasConnection = has;
        }
    }

    // Ending it

    /** Stores the value, and gives it to the waiters. */
    public void complete(@Nullable V value) {
        if (hold(value)) {
            share();
        }
    }

    /**
     * Takes a copy of a value that nobody else may have until {@link #share}, because its transaction has not
     * committed. The waiters wait for that as long as loading it again would take, and at least {@code commit-wait}.
     *
     * @return false if the value cannot be encoded, in which case the claim has ended
     */
    public boolean hold(@Nullable V value) {
        Duration now = cache.scheduler().now();
        // Capped, or a process paused mid-load would wake with an old value and call it fresh.
        Duration cost = Durations.min(now.minus(started), settings.properties().queryTimeout());
        deadline = now.plus(Durations.max(cost, settings.properties().commitWait()));
        endLoad(null, null);
        try {
            Encoded encoded = cache.writes().encode(value, settings);
            result = cache.writes().entryOf(encoded, stamp, StoredEntry.SAME_AS_STAMP, cost, settings);
            return true;
        } catch (RuntimeException cannotEncode) {
            cannotCache(cannotEncode);
            return false;
        }
    }

    /** Stores the value that is held, and gives it to the waiters. */
    public void share() {
        StoredEntry entry = result;
        try {
            if (entry != null && shared == null && reach != Reach.CALLER) {
                land(entry, new Copy<>(entry, asOf, cache.entries().codec(), settings));
            }
        } catch (RuntimeException cannotDecode) {
            cannotCache(cannotDecode);
        } finally {
            end(new Flight.Empty());
        }
    }

    /** The value is of a kind that is not cached. The next one probably is too, so for a while nobody waits for it. */
    public void withhold() {
        state.backoff = Backoff.afterUncacheable(cache.scheduler().now());
        abandon();
    }

    /** The value is for this caller alone, for a reason that says nothing about the next load. */
    public void abandon() {
        try {
            endLoad(null, null);
        } finally {
            end(new Flight.Empty());
        }
    }

    /**
     * The loader threw. The waiters share an outage. Any other exception may be meant for this caller alone, as "not
     * allowed" is, so one of them loads next.
     *
     * @return the outage, or null if this was none
     */
    public @Nullable UnavailableException fail(Throwable thrown) {
        Flight.End how = new Flight.Empty();
        try {
            Duration now = cache.scheduler().now();
            if (!(thrown instanceof RuntimeException cause && cache.guard().isOutage(cause))) {
                state.backoff = Backoff.afterException(now);
                endLoad(thrown, null);
                return null;
            }
            UnavailableException outage = new Guard.LoaderFailure(cause);
            how = new Flight.Failed(outage);
            state.backoff = Backoff.after(outage, state.backoff, now);
            endLoad(thrown, thrown);
            HeldLease lease = flight.lease();
            if (lease != null && settings.properties().failFast()) {
                lease.release(Backoff.FIRST);
            }
            return outage;
        } finally {
            end(how);
        }
    }

    /** Lets a waiter load the key instead. This claim's result can still be shared. */
    public void stepAside() {
        flight.finish(new Flight.Abandoned());
    }

    // For a transaction that reads the key again

    /** The value that it was given, unless that has expired or the key may have been invalidated since the load began. */
    public @Nullable Encoded valueIfCurrent() {
        StoredEntry entry = result;
        // The key is opened again, because invalidations do not reach a state that the near cache has dropped.
        boolean current = entry != null
                && cache.entries().near().open(state.key).isUnchangedSince(started)
                && cache.scheduler().now().minus(started).compareTo(entry.freshFor()) < 0;
        return entry != null && current ? new Encoded(entry.bytes()) : null;
    }

    public int valueBytes() {
        StoredEntry entry = result;
        return entry == null ? 0 : new Encoded(entry.bytes()).size();
    }

    /** Whether the cache has kept its value. */
    public boolean isCached() {
        return shared != null && shared.outcome() == Outcome.MISS;
    }

    /**
     * A claim on a key of another cache, for the result of this same load. It takes no lease and has no waiters. It may
     * take a round trip to the store.
     */
    public Claim<V> alsoFor(Engine<V> other, String key) {
        Claim<V> claim = other.claimAsOf(key, asOf, reach != Reach.CALLER);
        claim.started = started;
        return claim;
    }

    // For the engine

    /** From now on it has a deadline, and the load is counted and timed. */
    void start(@Nullable Claim<?> enclosingLoad, Trigger trigger, boolean allowedByBreaker) {
        enclosing = enclosingLoad;
        countedByBreaker = allowedByBreaker;
        span = cache.listener().loading(settings.strategy().name(), trigger);
        loading = true;
        cache.openClaims().add(this);
    }

    /** Runs the loader, so that the cached calls which it makes can tell that they are inside this load. */
    <T extends @Nullable Object> T run(Supplier<T> loader) {
        Claim<?> before = running.get();
        running.set(this);
        try {
            return span.within(loader);
        } finally {
            running.set(before);
        }
    }

    /** Takes the loader's result, and has the caller end the claim with it. An outage is thrown as unavailable. */
    @Nullable
    V finish(Caller<V> caller, Supplier<@Nullable V> loadResult) {
        try {
            V value = loadResult.get();
            caller.loaded(this, value);
            return value;
        } catch (Throwable thrown) {
            UnavailableException outage = fail(thrown);
            if (outage != null) {
                throw outage;
            }
            throw thrown;
        }
    }

    /** There was no thread to run the loader on. */
    UnavailableException cancel() {
        UnavailableException busy = new UnavailableException(Reason.BUSY);
        end(new Flight.Failed(busy));
        loading = false;
        if (countedByBreaker) {
            cache.guard().loadCancelled();
        }
        span.end(busy);
        return busy;
    }

    /** Called on each tick. */
    void checkDeadline(Duration now) {
        if (now.compareTo(deadline) <= 0) {
            return;
        }
        HeldLease lease = flight.lease();
        if (loading && lease != null) {
            lease.lapse();
        }
        end(loading ? new Flight.Abandoned() : new Flight.Empty());
    }

    /** The entry that it shared, or else an empty one that is already stale. */
    Lookup lookup() {
        StoredEntry none = new StoredEntry(null, stamp, StoredEntry.SAME_AS_STAMP, Duration.ZERO, Duration.ZERO);
        return shared != null
                ? shared
                : new Lookup(new Copy<>(none, asOf, cache.entries().codec(), settings), Outcome.UNSTORED);
    }

    boolean hasShared() {
        return shared != null;
    }

    boolean isInStore() {
        return inStore;
    }

    /** Whether this load, or one that it is inside, is still running for this cache, and for this key if one is given. */
    boolean isLoading(Collaborators<?> inCache, @Nullable String key) {
        boolean matches = loading && cache.guard() == inCache.guard() && (key == null || key.equals(state.key));
        return matches || (enclosing != null && enclosing.isLoading(inCache, key));
    }

    /** Steps aside from this load and from every one that it is inside. */
    void stepAsideWithEnclosing() {
        for (Claim<?> claim = this; claim != null; claim = claim.enclosing) {
            claim.stepAside();
        }
    }

    private void land(StoredEntry entry, Copy<V> copy) {
        state.backoff = null;
        inStore = reach != Reach.INSTANCE
                && cache.writes().store(state, entry, reach == Reach.FLEET, flight.lease(), settings);
        Flight current = state.flight();
        boolean kept = cache.writes().keep(state, copy, inStore);
        Lookup lookup = new Lookup(copy, kept || (inStore && state.isValid(copy)) ? Outcome.MISS : Outcome.UNSTORED);
        shared = lookup;
        end(new Flight.Landed(lookup));
        // If another read has taken this load over, its waiters need not wait any longer either.
        if (kept && current != null && copy.isFresh(cache.scheduler().now()) && !state.isMarked(copy)) {
            current.finish(new Flight.Landed(lookup));
        }
    }

    private void cannotCache(RuntimeException cause) {
        cache.warnings()
                .once(
                        "Cache '{}' does not keep a value, which goes to its caller alone. {}",
                        cache.name(),
                        cause.getMessage());
        withhold();
    }

    private void endLoad(@Nullable Throwable thrown, @Nullable Throwable outage) {
        if (loading) {
            loading = false;
            // The breaker hears first, so that the next load in the limiter's queue finds it open.
            cache.guard().loadEnded(state, outage, countedByBreaker);
            flight.releasePermit();
            Listener.Span ended = span;
            span = Listener.Span.NONE;
            ended.end(thrown);
        }
    }

    private void end(Flight.End how) {
        if (cache.openClaims().remove(this) && reach != Reach.CALLER) {
            state.lastLoadWasEmpty = how instanceof Flight.Empty;
        }
        flight.finish(how);
    }
}
