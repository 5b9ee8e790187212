package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import corral.cache.internal.Claim.Visibility;
import corral.cache.internal.Store.Holder;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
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
    private final EngineParts<V> parts;
    private final KeyState<V> state;
    private final ActiveSettings settings;
    private final Caller<V> caller;
    private final WaitLimit limit;
    private final Trigger trigger;
    private final Admission admission;
    private final boolean isInBatch;

    /** The stamp of the near copy that this read has already looked at, and found too old. */
    private long passedOverStamp;

    /** An entry that is stamped after this was valid at some time since the flight began, so its waiters may have it. */
    private long firstFence = Store.ONLY_VALID;

    private Predicate<Copy<V>> makesLoadNeedless = found -> true;
    private boolean mayWait = true;
    private boolean wantsLease = true;
    private boolean hasWaited;

    /** How long it was last told to wait for a permit that its flight holds. It counts once that wait is over. */
    private Duration lastQueueWait = Duration.ZERO;

    private final Set<String> retriesWaitedFor = new HashSet<>();
    private Visibility visibility = Visibility.FLEET;
    private @Nullable StoreReply<V> lastReply;

    /** The question whose reply it has yet to look at. */
    private @Nullable Question<V> question;

    private CompletableFuture<Boolean> wakeUp = new CompletableFuture<>();

    Leader(Read<V> read, Flight flight, Trigger trigger, long passedOverStamp) {
        this.parts = read.parts;
        this.state = read.state;
        this.settings = read.settings;
        this.caller = read.caller;
        this.limit = read.limit;
        this.admission = read.batch == null ? new Admission() : read.batch.admission;
        this.isInBatch = read.batch != null;
        this.flight = flight;
        this.trigger = trigger;
        this.passedOverStamp = passedOverStamp;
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
    Leader<V> withoutAsking(Visibility widest) {
        visibility = widest;
        flight.loadsHere = true;
        return this;
    }

    /** For a load that can be put off. Returns false if a permit for it would leave none for misses. */
    boolean takeSparePermit() {
        return admission.permit(flight, parts.guard().limiter()::requestIfSpare) != null;
    }

    /** Gives the flight up. */
    void leave() {
        if (question != null) {
            question.answer(null);
        }
        flight.finish(new Flight.LeaderLeft());
    }

    /** Returns the next step, or null once the flight has ended. It may take a round trip to the store. */
    @Nullable
    Step<V> next() {
        Step<V> step = null;
        while (step == null && !flight.end.isDone()) {
            step = question != null ? takeReply(question.reply()) : flight.loadsHere ? passGuard() : askStore();
        }
        return step;
    }

    private @Nullable Step<V> askStore() {
        // Read in this order, because an entry is kept before its stamp is known.
        long lastStoreStamp = state.lastStoreStamp;
        Copy<V> near = state.copy();
        if (near != null && near.stamp() != passedOverStamp) {
            passedOverStamp = near.stamp();
            return found(near);
        }
        wakeUp = flight.nextWakeUp();
        Store.Query query = new Store.Query(
                lastStoreStamp,
                wantsLease ? firstFence : Store.ONLY_VALID,
                null,
                caller.seesDataAsOf() == null ? Store.Purpose.LOAD : Store.Purpose.LOAD_OLDER_DATA);
        question = wantsLease
                ? parts.leases().bid(state, flight, query, mayWait && caller.holdsConnection())
                : new Question<>(state, query, reply -> {});
        if (isInBatch) {
            return new Step.Ask<>(question);
        }
        parts.entries().ask(List.of(question), settings);
        return takeReply(question.reply());
    }

    private @Nullable Step<V> takeReply(@Nullable StoreReply<V> reply) {
        question = null;
        if (reply == null) {
            // Silence or a refusal is no evidence of another holder, and waiting for one would stop every load.
            loadHere(null);
            return null;
        }
        if (flight.knownAfterFirstReply == null) {
            flight.knownAfterFirstReply = state.knownInvalidations();
            firstFence = reply.snapshot().fence();
        }
        if (reply.copy() != null) {
            return found(reply.copy());
        }
        Holder holder = reply.snapshot().holder();
        if (holder == Holder.US || !wantsLease) {
            loadHere(reply);
        } else if (holder == Holder.FAILED) {
            refuse(new UnavailableException(Reason.FAILED_ELSEWHERE));
        } else if (holder != Holder.NOBODY) {
            return waitForHolder(reply.snapshot());
        }
        // If nobody holds it, the entry was unreadable. Its stamp is known now, so the next try passes over it.
        return null;
    }

    private @Nullable Step<V> found(Copy<V> copy) {
        boolean fresh = copy.isFresh(parts.scheduler().now());
        if (fresh) {
            state.backoff = null;
        }
        if (makesLoadNeedless.test(copy)) {
            flight.finish(new Flight.Landed(fresh && hasWaited ? Lookup.collapsed(copy) : Lookup.hit(copy)));
        }
        return null;
    }

    private @Nullable Step<V> waitForHolder(Store.Snapshot snapshot) {
        if (!mayWait) {
            state.backoff = Backoff.whileAnotherLoads(parts.scheduler().now());
            flight.finish(new Flight.LeaderLeft());
            return null;
        }
        flight.queueingElsewhere = snapshot.holder() == Holder.QUEUEING;
        hasWaited = true;
        // If the loader always throws, each of another instance's callers takes the lease as the last one frees it, and
        // we may never win it. So after two holders whose previous load gave nothing, we load without it.
        if (Leases.isRetry(snapshot.holderToken())) {
            retriesWaitedFor.add(snapshot.holderToken());
        }
        wantsLease = retriesWaitedFor.size() < 2 && !limit.mustStopWaiting();
        return wantsLease ? limit.waitFor(wakeUp, POLL) : null;
    }

    private void loadHere(@Nullable StoreReply<V> reply) {
        lastReply = reply;
        withoutAsking(reply == null ? Visibility.INSTANCE : Visibility.FLEET);
        Duration now = parts.scheduler().now();
        Backoff backoff = state.backoffAt(now);
        UnavailableException failure = backoff == null ? null : backoff.failure();
        if (backoff != null && failure != null && settings.properties().failFast()) {
            refuse(new UnavailableException(failure.reason(), backoff.retryAt().minus(now), failure.getCause()));
        }
    }

    private @Nullable Step<V> passGuard() {
        // A load inside another of this cache is covered by that one's permit, and would otherwise wait for it.
        Claim<?> enclosing = caller.enclosingLoad();
        if (admission.isGranted
                || !settings.properties().guard()
                || (enclosing != null && enclosing.isLoading(parts, null))) {
            return claim(false);
        }
        Limiter.Permit permit =
                Objects.requireNonNull(admission.permit(flight, parts.guard().limiter()::request));
        if (!permit.turn.isDone()) {
            admission.queuedFor = admission.queuedFor.plus(lastQueueWait);
            UnavailableException busy = new UnavailableException(Reason.BUSY);
            if (mayQueue(busy)) {
                Step.Wait<V> wait = limit.waitFor(permit.turn, LONGEST_QUEUE);
                lastQueueWait = flight.holds(permit) ? wait.atMost() : Duration.ZERO;
                return wait;
            }
            if (refuse(busy)) {
                parts.entries().counts().limiterRefusals.increment();
            }
        }
        if (flight.end.isDone()) {
            return null;
        }
        UnavailableException open = parts.guard().askBreaker();
        if (open != null && refuse(open)) {
            parts.entries().counts().breakerRefusals.increment();
            return null;
        }
        return claim(open == null);
    }

    private boolean mayQueue(UnavailableException busy) {
        // The loads that have the permits may be queueing for this caller's connection.
        boolean couldDeadlock = caller.holdsConnection() && parts.connections().areExhausted();
        boolean isRefused = admission.queuedFor.compareTo(LONGEST_QUEUE) >= 0 && limit.isFinal(busy);
        return mayWait && !couldDeadlock && !isRefused && !limit.mustStopWaiting();
    }

    /** Ends the flight and returns true, unless this caller goes on in spite of such a refusal. */
    private boolean refuse(UnavailableException refusal) {
        if (!limit.isFinal(refusal)) {
            limit.warnOfPassing(refusal);
            return false;
        }
        Duration now = parts.scheduler().now();
        // A full limiter says nothing about the source's health.
        if (refusal.reason() != Reason.BUSY && state.backoffAt(now) == null) {
            state.backoff = Backoff.after(refusal, state.backoff, now);
        }
        flight.finish(new Flight.Failed(refusal));
        return true;
    }

    private Step<V> claim(boolean allowedByBreaker) {
        limit.stopWaiting();
        LeaseAttempt lease = flight.lease();
        if (lease != null) {
            lease.update();
        }
        Claim<V> claim = new Claim<>(
                parts,
                state,
                settings,
                flight,
                caller.mayShare() ? visibility : Visibility.CALLER,
                caller.seesDataAsOf(),
                lastReply);
        // A batch is counted and timed once.
        Listener.Span span = admission.isGranted
                ? Listener.Span.NONE
                : parts.entries()
                        .counts()
                        .counting(parts.listener().loading(settings.strategy().name(), trigger), parts.scheduler());
        admission.isGranted = true;
        claim.start(caller.enclosingLoad(), span, allowedByBreaker);
        return new Step.Load<>(claim);
    }
}
