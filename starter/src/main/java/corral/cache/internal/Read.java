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
 * ones share the next. So invalidations, however frequent, start no extra loads, and make a read wait for two at most.
 */
final class Read<V> implements KeyView {

    /** After one load has thrown, the waiters share the next. After two, they stop queueing and each load. */
    private static final int MOST_FRUITLESS_WAITS = 2;

    final EngineParts<V> parts;
    final Trust trust;
    final KeyState<V> state;
    final ActiveSettings settings;
    final Caller<V> caller;
    final WaitLimit limit;
    final ResultBuilder<V> result;
    final Refresh<V> refresh;

    /** Null unless it is one key of a batch. */
    @Nullable
    BatchRead<?, V> batch;

    /** Decides about each entry that this read meets. A strategy may give its own. */
    Decision.Rule rule = LayeredStrategy::decide;

    private @Nullable Flight flight;
    private @Nullable Leader<V> leader;
    private Duration joinedAt = Duration.ZERO;
    private int fruitlessWaits;
    private boolean hadSecondWait;

    /**
     * This read takes only an entry that is stamped after these. Its first flight may learn of more from the store, and
     * those are added. Later ones are not, or a busy writer would keep it waiting for ever.
     */
    private Validity.KnownInvalidations knownOnArrival;

    private boolean hasSeenAFlightEnd;

    /**
     * Whether this read arrived after an invalidation that the store has yet to record. That has no time there, to
     * compare another instance's entry with, so such an entry is judged by all that is known when it comes.
     */
    private boolean awaitsRecording;

    /** The copy that this read could serve, while it loads a newer one on its caller's thread. */
    private @Nullable Copy<V> refreshing;

    /** @param context the caller's, for a refresh in the background */
    Read(
            EngineParts<V> parts,
            Trust trust,
            KeyState<V> state,
            ActiveSettings settings,
            Caller<V> caller,
            Supplier<Workers.Context> context) {
        this.parts = parts;
        this.trust = trust;
        this.state = state;
        this.settings = settings;
        this.caller = caller;
        this.awaitsRecording = parts.entries().changes().hasQueuedInvalidation(state.text);
        this.knownOnArrival = state.knownInvalidations();
        this.limit = new WaitLimit(
                parts,
                properties(),
                caller,
                () -> refreshing != null || staleIfError() != null,
                () -> batch == null ? parts.listener().waiting() : Listener.Span.NONE);
        this.result = new ResultBuilder<>(this);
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
        return afterLoad(claim, () -> claim.finish(caller, loadResult));
    }

    /** The same after {@link #handOver}, for a batch, which ends its claims together. See {@link Claim#finish}. */
    Lookup afterLoad(Claim<V> claim, Supplier<@Nullable V> finishing) {
        try {
            return result.loaded(claim, finishing.get());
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
            Refresh.report(parts, failure);
            return Lookup.hit(old);
        }
        if (old != null && outage && isWithin(old, properties().staleWhileRevalidate())) {
            return Lookup.stale(old);
        }
        result.waited |= old == null;
        Copy<V> stale = outage ? staleIfError() : null;
        if (stale == null) {
            throw failure;
        }
        return Lookup.staleOnError(stale);
    }

    /** Gives up the flight that it leads, if it has not got as far as a claim. */
    void leave() {
        if (leader != null) {
            leader.leave();
        }
        leader = null;
        flight = null;
    }

    boolean isLeading() {
        return leader != null;
    }

    /** Whether nothing but the limiter stands between it and a claim. */
    boolean isAtLimiter() {
        return leader != null && leader.flight.loadsHere;
    }

    /** Whether the cache must be left out: its value is out of date for this caller, or is being loaded by it. */
    boolean bypassesCache() {
        Claim<?> enclosing = caller.enclosingLoad();
        return !caller.mayUseCache() || (enclosing != null && enclosing.isLoading(parts, state.key()));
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
        return new Flight(state, caller.method(), caller.holdsConnection(), parts.connections());
    }

    private @Nullable Step<V> begin() {
        if (bypassesCache()) {
            leadPrivateFlight().withoutAsking(Claim.Visibility.CALLER);
            return null;
        }
        Copy<V> near = state.copy();
        Step<V> served = near == null ? null : serve(near);
        return served != null || flight != null ? served : join();
    }

    /** Returns null if the copy cannot be served, or if this read has become the leader of its refresh. */
    private @Nullable Step<V> serve(Copy<V> copy) {
        result.see(copy);
        Decision decision = rule.decide(this, copy).orElse(null);
        if (decision == null || !result.canUse(copy)) {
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
        joinedAt = parts.scheduler().now();
        Backoff backoff = state.backoffAt(joinedAt);
        boolean notWorthWaiting = fruitlessWaits >= MOST_FRUITLESS_WAITS || (backoff != null && backoff.uncacheable());
        if (limit.mustStopWaiting() || notWorthWaiting || !caller.mayShare()) {
            leadPrivateFlight();
            return null;
        }
        flight = state.flight();
        if (flight == null) {
            tryToLead(null);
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
        if (limit.mustStopWaiting()) {
            leadPrivateFlight();
        } else if (mayBeWaitingForUs(current)) {
            tryToLead(current);
        } else {
            return limit.waitFor(current.end, properties().waitLimit());
        }
        return null;
    }

    private boolean mayBeWaitingForUs(Flight current) {
        // Ten transactions hold a pool of ten, and wait for a key whose loader is queueing for an eleventh connection.
        // That is a deadlock, unless one of them runs the load on the connection that it has.
        if (caller.holdsConnection() && current.mayBeQueueing()) {
            return true;
        }
        // One cached method hands a call of another to an executor and waits for it, and both have the same
        // key. Nothing shows that this read is inside that load, so after lock-wait it stops waiting for the other.
        Duration waited = parts.scheduler().now().minus(joinedAt);
        // One such takeover is enough. More would have two slow methods take the key from each other again and again.
        return !caller.method().equals(current.method)
                && !current.isTakeover
                && waited.compareTo(properties().lockWait()) >= 0;
    }

    /** Leads the key's next flight, unless another read was quicker. If it replaces one, that one's waiters follow. */
    private void tryToLead(@Nullable Flight old) {
        Flight mine = newFlight();
        mine.isTakeover = old != null;
        flight = null;
        if (state.replaceFlight(old, mine)) {
            lead(mine);
            if (old != null) {
                old.finish(new Flight.LeaderLeft());
            }
        }
    }

    private @Nullable Step<V> afterFlight(Flight ended) {
        leader = null;
        flight = null;
        Validity.KnownInvalidations afterFirstReply = ended.knownAfterFirstReply;
        if (!hasSeenAFlightEnd && afterFirstReply != null) {
            knownOnArrival = knownOnArrival.max(afterFirstReply);
        }
        hasSeenAFlightEnd = true;
        Flight.End end = ended.end.join();
        if (end instanceof Flight.Failed failed && limit.isFinal(failed.failure())) {
            throw failed.failure();
        }
        refreshing = null;
        fruitlessWaits += end instanceof Flight.NothingToShare ? 1 : 0;
        return end instanceof Flight.Landed landed ? accept(landed.lookup()) : null;
    }

    private @Nullable Step<V> accept(Lookup landed) {
        Copy<V> copy = result.copyOf(landed);
        boolean found = landed.outcome() == Outcome.HIT;
        result.waited |= !found;
        if (awaitsRecording && (found || landed.outcome() == Outcome.COLLAPSED)) {
            awaitsRecording = parts.entries().changes().hasQueuedInvalidation(state.text);
            knownOnArrival = knownOnArrival.max(state.knownInvalidations());
        }
        if (!state.wasValid(copy, knownOnArrival) || !trust.allows(copy)) {
            // It was or may have been invalidated before this read arrived, which must now wait for a second load.
            result.passedOverStamp = trust.allows(copy) ? result.passedOverStamp : copy.stamp();
            if (!found && !hadSecondWait) {
                hadSecondWait = true;
                limit.restart();
            }
            return null;
        }
        if (found) {
            return serve(copy);
        }
        result.see(copy);
        // A commit may have held the result back until its own TTL was over.
        if (!result.canUse(copy) || (copy.hasOwnTtl() && !isFresh(copy))) {
            fruitlessWaits++;
            return null;
        }
        return expiredLongAgo(copy) ? null : new Step.Serve<>(Lookup.collapsed(copy));
    }

    /** Whether a load's result is far older than any wait, as after a long pause of the process. */
    boolean expiredLongAgo(Entry entry) {
        return remaining(entry).plus(properties().waitLimit()).isNegative();
    }

    /** Leads a flight that no other read can see. */
    private Leader<V> leadPrivateFlight() {
        return lead(newFlight()).withoutLease();
    }

    private Leader<V> lead(Flight mine) {
        flight = mine;
        leader = new Leader<>(this, mine, Trigger.MISS, result.passedOverStamp);
        return leader;
    }

    private @Nullable Copy<V> staleIfError() {
        Copy<V> near = bypassesCache() ? null : state.copy();
        return near != null && isWithin(near, settings.staleness().ifError()) && result.canUse(near) ? near : null;
    }

    @Override
    public CacheProperties properties() {
        return settings.properties();
    }

    @Override
    public Duration remaining(Entry entry) {
        return entry.freshFor().minus(((Copy<?>) entry).age(parts.scheduler().now()));
    }

    @Override
    public double random() {
        return batch == null ? parts.scheduler().random() : batch.draw;
    }

    @Override
    public boolean isFailing() {
        // The attempt that follows a backoff may not have ended yet.
        Backoff backoff =
                state.backoffAt(parts.scheduler().now().minus(properties().waitLimit()));
        return backoff != null && backoff.failure() != null;
    }
}
