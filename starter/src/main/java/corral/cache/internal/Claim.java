package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The right to load one key. It has the stamp that the result will carry, and the {@link Flight} with its lease, its
 * permit and its waiters. Whoever is given it runs the loader and then ends it, from any thread and at any later time.
 * If that takes too long, the flight ends by itself. The result can still be stored afterwards, if it is still valid.
 */
public final class Claim<V> {

    /** Who may be given the result. */
    enum Visibility {
        /** Only the caller that loads it. */
        CALLER,
        /** This instance's callers. The store was away when the load began, so the stamp means nothing there. */
        INSTANCE,
        /** Every instance's. */
        FLEET,
        /** Every instance's, and unless it is invalid it replaces even a newer value, as the simple strategies do. */
        FLEET_OVERWRITING
    }

    private static final ThreadLocal<@Nullable Claim<?>> running = new ThreadLocal<>();

    private final EngineParts<V> parts;
    private final KeyState<V> state;
    private final ActiveSettings settings;
    private final Flight flight;
    private volatile Visibility visibility;
    private final Stamps stamps;
    private Duration started;

    /** The time that the value's age counts from: the start of the load, or of its transaction. */
    private final Duration asOf;

    private @Nullable Claim<?> enclosing;
    private Listener.Span span = Listener.Span.NONE;
    private boolean countedByBreaker;
    private volatile boolean loading;
    private volatile Duration deadline;
    private volatile @Nullable StoredEntry result;
    private volatile @Nullable Lookup published;
    private volatile boolean inStore;

    /** For the jitter. The keys of a batch have the same, so that they are due together. */
    private double draw;

    /** While a batch ends its claims, those that are published gather here, to be stored in one round trip. */
    private @Nullable List<Claim<V>> gathering;

    /**
     * @param seesDataAsOf see {@link Caller#seesDataAsOf}
     * @param reply the store's latest about the key, if there is one
     */
    Claim(
            EngineParts<V> parts,
            KeyState<V> state,
            ActiveSettings settings,
            Flight flight,
            Visibility widest,
            @Nullable Duration seesDataAsOf,
            @Nullable StoreReply<V> reply) {
        this.parts = parts;
        this.state = state;
        this.settings = settings;
        this.flight = flight;
        long now = seesDataAsOf == null ? state.stampNow() : 0;
        this.stamps = seesDataAsOf == null
                ? new Stamps(now, now)
                : parts.entries().knowledge().stampsAsOf(state, seesDataAsOf, reply);
        this.started = parts.scheduler().now();
        this.asOf = seesDataAsOf == null ? started : seesDataAsOf;
        this.deadline = started.plus(settings.properties().queryTimeout());
        boolean current = state.knownInvalidations().predate(stamps.stamp(), stamps.dataStamp())
                && started.minus(asOf).compareTo(settings.properties().ttl()) < 0;
        this.visibility = widest;
        this.draw = parts.scheduler().random();
        if (!current || widest == Visibility.CALLER) {
            keepFromOthers();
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
    public void complete(@Nullable V value, Lifetime lifetime) {
        if (hold(value, lifetime)) {
            publish();
        }
    }

    /**
     * Takes a copy of a value that nobody else may have until {@link #publish}, because its transaction has not
     * committed. The waiters wait for that as long as loading it again would take, and at least {@code commit-wait}.
     *
     * @return false if the value cannot be encoded or its TTL is over, in which case the claim has ended
     */
    public boolean hold(@Nullable V value, Lifetime lifetime) {
        if (lifetime.isOverAfter(Duration.ZERO)) {
            discardAsUncacheable();
            return false;
        }
        return hold(() -> parts.writer().encode(value, lifetime, settings));
    }

    private boolean hold(Supplier<Encoded> encoding) {
        Duration now = parts.scheduler().now();
        // Capped, or a process paused mid-load would wake with an old value and call it fresh.
        Duration cost = Durations.min(now.minus(started), settings.properties().queryTimeout());
        deadline = now.plus(Durations.max(cost, settings.properties().commitWait()));
        endLoad(null, null);
        try {
            result = parts.writer().entryOf(encoding.get(), stamps, cost, draw, settings);
            return true;
        } catch (RuntimeException cannotEncode) {
            cannotCache(cannotEncode);
            return false;
        }
    }

    /** Stores the value that is held, and gives it to the waiters. */
    public void publish() {
        if (gathering == null) {
            Claims.publish(List.of(this));
        } else {
            gathering.add(this);
        }
    }

    /** The value is of a kind that is not cached. The next one probably is too, so for a while nobody waits for it. */
    public void discardAsUncacheable() {
        state.backoff = Backoff.afterUncacheable(parts.scheduler().now());
        discard();
    }

    /** The value is for this caller alone, for a reason that says nothing about the next load. */
    public void discard() {
        try {
            endLoad(null, null);
        } finally {
            end(new Flight.NothingToShare());
        }
    }

    /**
     * The loader threw. The waiters share an outage. Any other exception may be meant for this caller alone, as "not
     * allowed" is, so one of them loads next.
     *
     * @return the outage, or null if this was none
     */
    public @Nullable UnavailableException fail(Throwable thrown) {
        Flight.End how = new Flight.NothingToShare();
        try {
            Duration now = parts.scheduler().now();
            if (!(thrown instanceof RuntimeException cause && parts.guard().isOutage(cause))) {
                state.backoff = Backoff.afterException(now);
                endLoad(thrown, null);
                return null;
            }
            UnavailableException outage = new Guard.LoaderFailure(cause);
            how = new Flight.Failed(outage);
            state.backoff = Backoff.after(outage, state.backoff, now);
            endLoad(thrown, thrown);
            LeaseAttempt lease = flight.lease();
            if (lease != null && settings.properties().failFast()) {
                LeaseAttempt.release(List.of(lease), failedFor(thrown));
            }
            return outage;
        } finally {
            end(how);
        }
    }

    /** Lets a waiter load the key instead. This claim's result can still be published. */
    public void releaseWaiters() {
        flight.finish(new Flight.LeaderLeft());
    }

    // For a transaction that reads the key again

    /** The value that it was given, unless that has expired or the key may have been invalidated since the load began. */
    public @Nullable Encoded valueIfCurrent() {
        StoredEntry entry = result;
        boolean current = entry != null
                && parts.entries().knowledge().isStillCurrent(state.key(), entry.lifetime(), started)
                && parts.scheduler().now().minus(started).compareTo(entry.freshFor()) < 0;
        return entry != null && current ? new Encoded(entry.bytes(), entry.lifetime(), started) : null;
    }

    public int valueBytes() {
        StoredEntry entry = result;
        return entry == null || entry.bytes() == null ? 0 : entry.bytes().length;
    }

    /** Whether the cache has kept its value. */
    public boolean isCached() {
        return published != null && published.outcome() == Outcome.MISS;
    }

    // For the engine

    Key key() {
        return state.key();
    }

    Duration asOf() {
        return asOf;
    }

    /** Like {@link #complete(Object, Lifetime)}, for a value that was loaded outside the cache. */
    void complete(Encoded value) {
        if (hold(() -> value)) {
            publish();
        }
    }

    /** Makes this the claim before another in one batch. A call from inside its load is then inside that one's too. */
    void combineWith(Claim<V> next) {
        enclosing = next;
        next.draw = draw;
    }

    /** Until this is called with null, {@link #publish} only adds the claim to the list. */
    void gatherIn(@Nullable List<Claim<V>> list) {
        gathering = list;
    }

    /** The first half of publishing. It is null if there is nothing to publish, and otherwise {@link #land} follows. */
    EntryWriter.@Nullable Outgoing<V> outgoing() {
        StoredEntry entry = result;
        if (entry == null || published != null || visibility == Visibility.CALLER) {
            return null;
        }
        try {
            Copy<V> copy = new Copy<>(entry, asOf, parts.entries().codec(), settings);
            return new EntryWriter.Outgoing<>(state, entry, copy, visibility, flight.lease(), settings);
        } catch (RuntimeException cannotDecode) {
            cannotCache(cannotDecode);
            return null;
        }
    }

    @Nullable
    LeaseAttempt lease() {
        return flight.lease();
    }

    /** How long the fleet's waiters are to be told that the load has failed, once it has thrown this. */
    Duration failedFor(Throwable thrown) {
        boolean isOutage = thrown instanceof RuntimeException && parts.guard().isOutage(thrown);
        return isOutage && settings.properties().failFast() ? Backoff.FIRST : Duration.ZERO;
    }

    EntryWriter<V> writer() {
        return parts.writer();
    }

    void coverSameLoadAs(Claim<?> first) {
        started = first.started;
        if (first.visibility == Visibility.CALLER) {
            keepFromOthers();
        }
    }

    /** From now on it has a deadline, and the load is counted and timed. */
    void start(@Nullable Claim<?> enclosingLoad, Listener.Span timing, boolean allowedByBreaker) {
        enclosing = enclosingLoad;
        countedByBreaker = allowedByBreaker;
        span = timing;
        loading = true;
        parts.openClaims().add(this);
    }

    /** Its result will be for its own caller alone, so nobody need wait for it. */
    void keepFromOthers() {
        visibility = Visibility.CALLER;
        flight.dismissWaiters(new Flight.LeaderLeft());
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

    /** Has the caller end the claim with the loader's result. An outage is thrown as an UnavailableException. */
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
    UnavailableException refuseAsBusy() {
        UnavailableException busy = new UnavailableException(Reason.BUSY);
        cancel(new Flight.Failed(busy), busy);
        return busy;
    }

    /** The loader will not be run. */
    void cancel(Flight.End how, @Nullable Throwable cause) {
        end(how);
        loading = false;
        if (countedByBreaker) {
            parts.guard().loadCancelled();
        }
        span.end(cause);
    }

    /** Called on each tick. */
    void checkDeadline(Duration now) {
        if (now.compareTo(deadline) <= 0) {
            return;
        }
        LeaseAttempt lease = flight.lease();
        if (loading && lease != null) {
            lease.stopRenewing();
        }
        end(loading ? new Flight.LeaderLeft() : new Flight.NothingToShare());
    }

    /** The entry that it published, or else an empty one that is already stale. */
    Lookup lookup() {
        StoredEntry none =
                new StoredEntry(null, stamps.stamp(), stamps.dataStamp(), Duration.ZERO, Duration.ZERO, Lifetime.USUAL);
        return published != null
                ? published
                : new Lookup(new Copy<>(none, asOf, parts.entries().codec(), settings), Outcome.UNSTORED);
    }

    boolean hasPublished() {
        return published != null;
    }

    boolean isInStore() {
        return inStore;
    }

    /** Whether this load, or one that it is inside, is still running for this cache, and for this key if one is given. */
    boolean isLoading(EngineParts<?> ofCache, @Nullable Key key) {
        for (Claim<?> claim = this; claim != null; claim = claim.enclosing) {
            if (claim.loading && claim.parts.guard() == ofCache.guard() && (key == null || claim.state.isOf(key))) {
                return true;
            }
        }
        return false;
    }

    /** Releases the waiters of this load, and of every load that it is inside. */
    void releaseWaitersWithEnclosing() {
        for (Claim<?> claim = this; claim != null; claim = claim.enclosing) {
            claim.releaseWaiters();
        }
    }

    /** Keeps the copy, and gives it to the waiters. */
    void land(Copy<V> copy, boolean isStored) {
        state.backoff = null;
        inStore = isStored;
        Flight current = state.flight();
        boolean kept = parts.writer().keep(state, copy, inStore);
        Lookup lookup = new Lookup(copy, kept || (inStore && state.isValid(copy)) ? Outcome.MISS : Outcome.UNSTORED);
        published = lookup;
        end(new Flight.Landed(lookup));
        // If another read has taken this load over, its waiters need not wait any longer either.
        if (kept && current != null && copy.isFresh(parts.scheduler().now()) && !state.isMarked(copy)) {
            current.finish(new Flight.Landed(lookup));
        }
    }

    private void cannotCache(RuntimeException cause) {
        parts.uncached().value(cause);
        discardAsUncacheable();
    }

    private void endLoad(@Nullable Throwable thrown, @Nullable Throwable outage) {
        if (loading) {
            loading = false;
            // The breaker hears first, so that the next load in the limiter's queue finds it open.
            parts.guard().loadEnded(state, outage, countedByBreaker);
            flight.releasePermit();
            Listener.Span ended = span;
            span = Listener.Span.NONE;
            ended.end(thrown);
        }
    }

    void end(Flight.End how) {
        if (parts.openClaims().remove(this) && visibility != Visibility.CALLER) {
            state.lastLoadSharedNothing = how instanceof Flight.NothingToShare;
        }
        flight.finish(how);
    }
}
