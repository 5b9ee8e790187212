package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import corral.cache.internal.Claim.Reach;
import corral.cache.internal.Store.Holder;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes a {@link Flight} from its start to a {@link Claim}: first the fleet's lease, then the limiter, then the breaker.
 * If it finds an entry on the way, or is refused, it ends the flight instead.
 */
final class Leader<V> {

    /** A result ends the wait for another instance at once. Without one we look again, in case the holder has died. */
    private static final Duration POLL = Duration.ofMillis(50);

    private static final Duration LONGEST_QUEUE = Duration.ofMillis(500);

    final Flight flight;
    private final Collaborators<V> cache;
    private final KeyState<V> state;
    private final ActiveSettings settings;
    private final Caller<V> caller;
    private final WaitLimit limit;
    private final Trigger trigger;

    /** The copy that this read has already passed over. */
    private long seenStamp;

    private Predicate<Copy<V>> makesLoadNeedless = found -> true;
    private boolean mayWait = true;
    private boolean wantsLease = true;
    private boolean hasWaited;
    private final Set<String> retriesWaitedFor = new HashSet<>();
    private Duration queuedFor = Duration.ZERO;
    private Reach reach = Reach.FLEET;
    private @Nullable StoreReply<V> reply;

    Leader(Read<V> read, Flight flight, Trigger trigger, long seenStamp) {
        this.cache = read.cache;
        this.state = read.state;
        this.settings = read.settings;
        this.caller = read.caller;
        this.limit = read.limit;
        this.flight = flight;
        this.trigger = trigger;
        this.seenStamp = seenStamp;
    }

    /** For a refresh, which an entry makes needless only if it is not due itself. */
    Leader<V> unlessFound(Predicate<Copy<V>> isNewEnough, boolean waits) {
        makesLoadNeedless = isNewEnough;
        mayWait = waits;
        return this;
    }

    /** It still takes an entry that it finds, but does not wait for another instance's load. */
    Leader<V> withoutLease() {
        wantsLease = false;
        return this;
    }

    /** It goes straight to the limiter. */
    Leader<V> withoutAsking(Reach widest) {
        reach = widest;
        flight.loadsHere = true;
        return this;
    }

    /** Returns a wait or a load, or null once the flight has ended. It may take a round trip to the store. */
    @Nullable
    Step<V> next() {
        Step<V> step = null;
        while (step == null && !flight.end.isDone()) {
            step = flight.loadsHere ? passGuard() : askStore();
        }
        return step;
    }

    private @Nullable Step<V> askStore() {
        // Read in this order, because an entry is kept before its stamp is known.
        long knownStamp = state.knownStamp;
        Copy<V> near = state.copy();
        if (near != null && near.stamp() != seenStamp) {
            seenStamp = near.stamp();
            return found(near);
        }
        CompletableFuture<Boolean> news = flight.nextNews();
        StoreReply<V> answer = wantsLease
                ? cache.leases().ask(state, settings, flight, knownStamp, mayWait && caller.holdsConnection())
                : cache.entries().ask(state, settings, knownStamp, false, null);
        if (answer == null) {
            // Silence or a refusal is no evidence of another holder, and waiting for one would stop every load.
            return loadHere(null);
        }
        if (flight.floor == null) {
            flight.floor = state.floor();
        }
        if (answer.copy() != null) {
            return found(answer.copy());
        }
        Holder holder = answer.snapshot().holder();
        return switch (wantsLease ? holder : Holder.US) {
            case US -> loadHere(answer);
            // The entry is unreadable. Its stamp is known now, so the next try passes over it.
            case NOBODY -> null;
            case FAILED -> refuse(new UnavailableException(Reason.FAILED_ELSEWHERE));
            case ANOTHER, QUEUEING -> waitForHolder(answer.snapshot(), news);
        };
    }

    private @Nullable Step<V> found(Copy<V> copy) {
        boolean fresh = copy.isFresh(cache.scheduler().now());
        if (fresh) {
            state.backoff = null;
        }
        if (makesLoadNeedless.test(copy)) {
            flight.finish(new Flight.Landed(fresh && hasWaited ? Lookup.collapsed(copy) : Lookup.hit(copy)));
        }
        return null;
    }

    private @Nullable Step<V> waitForHolder(Store.Snapshot snapshot, CompletableFuture<Boolean> news) {
        if (!mayWait) {
            state.backoff = Backoff.whileAnotherLoads(cache.scheduler().now());
            flight.finish(new Flight.Abandoned());
            return null;
        }
        flight.queueingElsewhere = snapshot.holder() == Holder.QUEUEING;
        hasWaited = true;
        // If a key's loads always throw, another instance's callers can pass the lease among themselves for ever.
        if (Leases.isRetry(snapshot.holderToken())) {
            retriesWaitedFor.add(snapshot.holderToken());
        }
        wantsLease = retriesWaitedFor.size() < 2 && !limit.isOver();
        return wantsLease ? limit.waitFor(news, POLL) : null;
    }

    private @Nullable Step<V> loadHere(@Nullable StoreReply<V> answer) {
        reply = answer;
        withoutAsking(answer == null ? Reach.INSTANCE : Reach.FLEET);
        Duration now = cache.scheduler().now();
        Backoff backoff = state.backoffAt(now);
        UnavailableException failure = backoff == null ? null : backoff.failure();
        if (backoff != null && failure != null && settings.properties().failFast()) {
            return refuse(
                    new UnavailableException(failure.reason(), backoff.retryAt().minus(now), failure.getCause()));
        }
        return null;
    }

    private @Nullable Step<V> passGuard() {
        // A load inside another of this cache is covered by that one's permit, and would otherwise wait for it.
        Claim<?> enclosing = caller.enclosingLoad();
        if (!settings.properties().guard() || (enclosing != null && enclosing.isLoading(cache, null))) {
            return claim(false);
        }
        Limiter.Permit permit = flight.permit();
        if (permit == null) {
            permit = cache.guard().limiter().request();
            flight.hold(permit);
        }
        if (!permit.turn.isDone()) {
            UnavailableException busy = new UnavailableException(Reason.BUSY);
            if (mayQueue(busy)) {
                Step.Wait<V> wait = limit.waitFor(permit.turn, LONGEST_QUEUE);
                queuedFor = queuedFor.plus(wait.atMost());
                return wait;
            }
            refuse(busy);
        }
        if (flight.end.isDone()) {
            return null;
        }
        UnavailableException open = cache.guard().askBreaker();
        if (open != null) {
            refuse(open);
        }
        return flight.end.isDone() && open != null ? null : claim(open == null);
    }

    private boolean mayQueue(UnavailableException busy) {
        // The loads that have the permits may be queueing for this caller's connection.
        boolean wouldJam = caller.holdsConnection() && cache.connections().areExhausted();
        boolean isRefused = queuedFor.compareTo(LONGEST_QUEUE) >= 0 && limit.isFinal(busy);
        return mayWait && !wouldJam && !isRefused && !limit.isOver();
    }

    /** Ends the flight, unless this caller goes on in spite of such a refusal. */
    private @Nullable Step<V> refuse(UnavailableException refusal) {
        try {
            limit.refuse(refusal);
        } catch (UnavailableException isFinal) {
            Duration now = cache.scheduler().now();
            Counts counts = cache.entries().counts();
            if (refusal.reason() == Reason.BUSY) {
                // A full limiter says nothing about the source's health, so it starts no backoff.
                counts.limiterRefusals.increment();
            } else if (state.backoffAt(now) == null) {
                counts.breakerRefusals.add(refusal.reason() == Reason.BREAKER_OPEN ? 1 : 0);
                state.backoff = Backoff.after(refusal, state.backoff, now);
            }
            flight.finish(new Flight.Failed(refusal));
        }
        return null;
    }

    private Step<V> claim(boolean allowedByBreaker) {
        limit.stopWaiting();
        HeldLease lease = flight.lease();
        if (lease != null) {
            lease.update();
        }
        Claim<V> claim = new Claim<>(
                cache, state, settings, flight, caller.mayShare() ? reach : Reach.CALLER, caller.seesDataAsOf(), reply);
        claim.start(caller.enclosingLoad(), trigger, allowedByBreaker);
        return new Step.Load<>(claim);
    }
}
