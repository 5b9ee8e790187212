package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Decision;
import corral.cache.Entry;
import corral.cache.KeyView;
import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import corral.cache.strategy.LayeredStrategy;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One read of one key. It neither runs the loader nor waits: each call of {@link #next} tells its caller what to do,
 * until the answer is to serve or to load. {@link BlockingRead} follows those steps on the caller's thread, and {@link
 * AsyncRead} without one.
 *
 * <p>A read that has nothing to serve joins the key's {@link Flight}, and leads it if there is none. An invalidation
 * does not stop a flight. That flight still serves the reads that arrived before the invalidation, and all the later
 * ones share the next. However often a key is invalidated, it has one load at a time, and a read waits for two at most.
 */
final class Read<V> implements KeyView {

    /** After one load has thrown, the waiters share the next. After two, they stop queueing and each load. */
    private static final int MOST_EMPTY_FLIGHTS = 2;

    final Collaborators<V> cache;
    final KeyState<V> state;
    final ActiveSettings settings;
    final Caller<V> caller;
    final WaitLimit limit;
    final Answer<V> answer;
    final Refresh<V> refresh;
    private Decision.Rule rule = LayeredStrategy::decide;

    private @Nullable Flight flight;
    private @Nullable Leader<V> leader;
    private Duration joinedAt = Duration.ZERO;
    private int emptyFlights;
    private boolean hadSecondWait;

    /** A flight's entry is for this read only if this admits it. It is fixed once the first flight has ended. */
    private Validity.Floor floor;

    private boolean floorIsFixed;

    /** The copy that this read could serve, while it loads a newer one on its caller's thread. */
    private @Nullable Copy<V> refreshing;

    /** @param context the caller's, for a refresh in the background */
    Read(
            Collaborators<V> cache,
            KeyState<V> state,
            ActiveSettings settings,
            Caller<V> caller,
            Supplier<Workers.Context> context) {
        this.cache = cache;
        this.state = state;
        this.settings = settings;
        this.caller = caller;
        this.floor = state.floor();
        this.limit = new WaitLimit(cache, properties(), caller, () -> refreshing != null || staleIfError() != null);
        this.answer = new Answer<>(this);
        this.refresh = new Refresh<>(this, context);
    }

    /** It may take a round trip to the store. It throws if there is nothing to serve and the load was refused. */
    Step<V> next() {
        try {
            Step<V> step = null;
            while (step == null) {
                step = flight == null ? begin() : advance(flight);
            }
            return step;
        } catch (RuntimeException failure) {
            return new Step.Serve<>(recover(failure));
        } catch (Error error) {
            leave();
            throw error;
        }
    }

    /** Ends the claim with the loader's result. If the loader threw, it serves an older value where that is allowed. */
    Lookup finish(Claim<V> claim, Supplier<@Nullable V> loadResult) {
        // The flight is the claim's now, and may outlive this read.
        handOver();
        try {
            return answer.loaded(claim, claim.finish(caller, loadResult));
        } catch (RuntimeException failure) {
            return recover(failure);
        }
    }

    /** Returns an entry to serve in spite of the failure, or throws it. */
    Lookup recover(RuntimeException failure) {
        return recover(failure, refreshing);
    }

    /** @param old the copy that the failed load was to refresh, if it was a refresh */
    Lookup recover(RuntimeException failure, @Nullable Copy<V> old) {
        leave();
        boolean outage = failure instanceof UnavailableException;
        // Without an early refresh the loader would not have run, so it must not cost the caller a fresh value.
        if (old != null && isFresh(old) && (outage || !state.isMarked(old))) {
            refresh.report(failure);
            return Lookup.hit(old);
        }
        if (old != null && outage && isWithin(old, properties().staleWhileRevalidate())) {
            return Lookup.stale(old);
        }
        answer.waited |= old == null;
        Copy<V> stale = outage ? staleIfError() : null;
        if (stale == null) {
            throw failure;
        }
        return Lookup.staleOnError(stale);
    }

    /** Gives up the flight that it leads, if it has not got as far as a claim. */
    private void leave() {
        if (leader != null) {
            leader.flight.finish(new Flight.Abandoned());
        }
        leader = null;
        flight = null;
    }

    void serveBy(Decision.Rule strategysRule) {
        rule = strategysRule;
    }

    /** Whether the cache must be left out: its value is out of date for this caller, or is being loaded by it. */
    boolean bypassesCache() {
        Claim<?> enclosing = caller.enclosingLoad();
        return !caller.mayUseCache() || (enclosing != null && enclosing.isLoading(cache, state.key));
    }

    /** Like {@link #next}, for a strategy that leads flights in its own way. Returns null if this read is to lead. */
    @Nullable
    Step<V> nextAsFollower() {
        Step<V> step = null;
        while (step == null && leader == null) {
            step = flight == null ? join() : advance(flight);
        }
        return step;
    }

    /** Returns the flight that it leads, which somebody else is now to end. */
    Flight handOver() {
        Flight led = Objects.requireNonNull(flight);
        leader = null;
        flight = null;
        return led;
    }

    Flight newFlight() {
        return new Flight(state, caller.method(), caller.holdsConnection(), cache.connections());
    }

    private @Nullable Step<V> begin() {
        if (bypassesCache()) {
            leadAlone().withoutAsking(Claim.Reach.CALLER);
            return null;
        }
        Copy<V> near = state.copy();
        Step<V> served = near == null ? null : serve(near);
        return served != null || flight != null ? served : join();
    }

    /** Returns null if the copy cannot be served, or if this read has become the leader of its refresh. */
    private @Nullable Step<V> serve(Copy<V> copy) {
        answer.see(copy);
        Decision decision = rule.decide(this, copy).orElse(null);
        if (decision == null || !answer.canUse(copy)) {
            return null;
        }
        leader = refresh.startIfDue(copy, decision.refresh());
        if (leader == null) {
            return new Step.Serve<>(new Lookup(copy, decision.outcome()));
        }
        flight = leader.flight;
        refreshing = copy;
        return null;
    }

    private @Nullable Step<V> join() {
        joinedAt = cache.scheduler().now();
        Backoff backoff = state.backoffAt(joinedAt);
        boolean notWorthWaiting = emptyFlights >= MOST_EMPTY_FLIGHTS || (backoff != null && backoff.uncacheable());
        if (limit.isOver() || notWorthWaiting || !caller.mayShare()) {
            leadAlone();
            return null;
        }
        flight = state.flight();
        if (flight == null) {
            takeOver(null);
        }
        return null;
    }

    private @Nullable Step<V> advance(Flight current) {
        if (current.end.isDone()) {
            return afterFlight(current);
        }
        if (leader != null) {
            return leader.next();
        }
        if (limit.isOver()) {
            leadAlone();
        } else if (mayBeWaitingForUs(current)) {
            takeOver(current);
        } else {
            return limit.waitFor(current.end, properties().waitLimit());
        }
        return null;
    }

    private boolean mayBeWaitingForUs(Flight current) {
        // Ten transactions hold a pool of ten and read one key, whose loader is in the queue for an eleventh
        // connection.
        if (caller.holdsConnection() && current.mayBeQueueing()) {
            return true;
        }
        // One cached method hands a call of another to an executor and waits for it, and both have the same key.
        return !caller.method().equals(current.method)
                && cache.scheduler()
                                .now()
                                .minus(joinedAt)
                                .compareTo(properties().lockWait())
                        >= 0;
    }

    /** Leads the key's next flight, unless another read was quicker. The old flight's waiters then join the new one. */
    private void takeOver(@Nullable Flight old) {
        Flight mine = newFlight();
        flight = null;
        if (state.replaceFlight(old, mine)) {
            lead(mine);
            if (old != null) {
                old.finish(new Flight.Abandoned());
            }
        }
    }

    private @Nullable Step<V> afterFlight(Flight ended) {
        leader = null;
        flight = null;
        Validity.Floor afterFirstReply = ended.floor;
        if (!floorIsFixed && afterFirstReply != null) {
            floor = floor.max(afterFirstReply);
        }
        floorIsFixed = true;
        Flight.End end = ended.end.join();
        if (end instanceof Flight.Failed failed && limit.isFinal(failed.failure())) {
            throw failed.failure();
        }
        refreshing = null;
        emptyFlights += end instanceof Flight.Empty ? 1 : 0;
        return end instanceof Flight.Landed landed ? accept(landed.lookup()) : null;
    }

    private @Nullable Step<V> accept(Lookup landed) {
        Copy<V> copy = answer.copyOf(landed);
        boolean found = landed.outcome() == Outcome.HIT;
        answer.waited |= !found;
        if (!floor.admits(copy)) {
            // It was invalidated before this read arrived, which must now wait for a second load.
            if (!found && !hadSecondWait) {
                hadSecondWait = true;
                limit.restart();
            }
            return null;
        }
        if (found) {
            return serve(copy);
        }
        answer.see(copy);
        if (!answer.canUse(copy)) {
            emptyFlights++;
            return null;
        }
        return sleptThroughPause(copy) ? null : new Step.Serve<>(Lookup.collapsed(copy));
    }

    /** Whether a load's result is far older than any wait, as after a long pause of the process. */
    boolean sleptThroughPause(Entry entry) {
        return remaining(entry).plus(properties().waitLimit()).isNegative();
    }

    /** Leads a flight that no other read can see. */
    private Leader<V> leadAlone() {
        return lead(newFlight()).withoutLease();
    }

    private Leader<V> lead(Flight mine) {
        flight = mine;
        leader = new Leader<>(this, mine, Trigger.MISS, answer.seenStamp);
        return leader;
    }

    private @Nullable Copy<V> staleIfError() {
        Copy<V> near = state.copy();
        return near != null && isWithin(near, settings.staleness().ifError()) && answer.canUse(near) ? near : null;
    }

    @Override
    public CacheProperties properties() {
        return settings.properties();
    }

    @Override
    public Duration remaining(Entry entry) {
        return entry.freshFor().minus(((Copy<?>) entry).age(cache.scheduler().now()));
    }

    @Override
    public double random() {
        return cache.scheduler().random();
    }

    @Override
    public boolean isFailing() {
        // The attempt that follows a backoff may not have ended yet.
        Backoff backoff =
                state.backoffAt(cache.scheduler().now().minus(properties().waitLimit()));
        return backoff != null && backoff.failure() != null;
    }
}
