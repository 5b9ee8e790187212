package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Entry;
import corral.cache.Lease;
import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.Scheduler;
import corral.cache.Slot;
import corral.cache.Staleness;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import corral.cache.internal.Loads.Loaded;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One read of one key: the {@link Slot} that its strategy is given, and the refresh that it may leave behind. One
 * thread uses it at a time: the caller's, and then perhaps a worker's.
 */
final class Request<V> implements Slot {

    /** What the strategy asked to have done once it has answered. */
    private record Refresh(Runnable task, @Nullable Flight flight, Runnable whenDone) {}

    private final Parts<V> parts;
    private final Scheduler scheduler;
    private final KeyState<V> state;
    private final Settings settings;
    private final Sharing sharing;

    private Load<V> load;
    private Patience patience;
    private boolean hasCaller = true;
    private long seenStamp;
    private boolean foundExpired;
    private @Nullable CompletableFuture<Boolean> nextResult;
    private @Nullable Loaded<V> loaded;
    private @Nullable Refresh refresh;

    Request(Parts<V> parts, KeyState<V> state, Settings settings, Load<V> load, Duration arrived) {
        this.parts = parts;
        this.scheduler = parts.scheduler();
        this.state = state;
        this.settings = settings;
        this.load = load;
        this.sharing = new Sharing(state, parts.listener());
        // Loads that wait for each other in a circle would wait for ever, so a nested read soon loads for itself.
        Duration limit =
                isImpatient() ? Sharing.LONGEST_NESTED_WAIT : properties().waitLimit();
        this.patience = new Patience(scheduler, arrived, limit, parts.threads().waiters);
    }

    /** Has the strategy answer, and starts any refresh that is due. */
    Result<V> answer() {
        try {
            Lookup lookup = settings.strategy().get(this);
            if (refresh == null && !hasWaited(lookup) && state.isMarked(copyOf(lookup))) {
                planMarkedRefresh();
            }
            boolean here = staysWithCaller() && load.refresher() == null;
            return resultOf(refresh != null && here ? refreshHere(refresh, lookup) : lookup);
        } finally {
            patience.leave();
            startRefresh();
        }
    }

    void tick() {
        settings.strategy().onTimer(this);
        startRefresh();
    }

    @Override
    public CacheProperties properties() {
        return settings.properties();
    }

    @Override
    public Optional<Entry> near() {
        return see(state.copy());
    }

    @Override
    public Optional<Entry> read() {
        Optional<Entry> entry = see(parts.entries().read(state, settings));
        markSeen();
        return entry;
    }

    @Override
    public Duration remaining(Entry entry) {
        return entry.freshFor().minus(((Copy<?>) entry).age(scheduler.now()));
    }

    @Override
    public double random() {
        return scheduler.random();
    }

    @Override
    public Lookup recompute(Trigger trigger) {
        return keep(parts.loads().run(state, settings, load, trigger));
    }

    @Override
    public Lookup recompute(Trigger trigger, Lease lease) {
        Duration now = scheduler.now();
        Backoff backoff = state.backoffAt(now);
        if (backoff != null && backoff.failure() != null && properties().failFast()) {
            throw new UnavailableException(
                    backoff.failure().reason(),
                    backoff.retryAt().minus(now),
                    backoff.failure().getCause());
        }
        HeldLease held = (HeldLease) lease;
        Supplier<Loaded<V>> run = () -> parts.loads().run(state, settings, load, trigger, held);
        if (!hasCaller || staysWithCaller() || Loads.isNested()) {
            return keep(run.get());
        }
        // On a worker, the load goes on for the others if this request gives up at its deadline.
        CompletableFuture<Loaded<V>> onWorker = parts.threads().supply(run);
        held.handOver();
        patience.await(onWorker);
        return keep(Threads.resultOf(onWorker));
    }

    @Override
    public boolean isFailing() {
        // The attempt that follows a backoff may not have ended yet.
        Backoff backoff = state.backoffAt(scheduler.now().minus(properties().waitLimit()));
        return backoff != null && backoff.failure() != null;
    }

    @Override
    public Lease lock(Duration ttl) {
        return parts.leases().lock(state, settings, ttl);
    }

    @Override
    public Lease lease() {
        nextResult = state.nextResult();
        Lease lease = parts.leases().lease(state, settings, seenStamp, sharing.leading());
        lease.found().ifPresent(found -> {
            see((Copy<?>) found);
            if (isFresh(found)) {
                state.backoff = null;
            }
        });
        return lease;
    }

    @Override
    public Lookup share(Supplier<Lookup> task) {
        Backoff backoff = state.backoffAt(scheduler.now());
        try {
            Lookup shared = backoff != null && backoff.unshared() ? null : sharing.share(task, this, patience);
            if (shared != null) {
                return shared;
            }
        } catch (Patience.Exhausted e) {
            if (!isImpatient()) {
                throw e;
            }
        }
        return readFresh().map(Lookup::hit).orElseGet(() -> recompute(Trigger.MISS));
    }

    @Override
    public void shareInBackground(Supplier<Lookup> task) {
        planFlight(task, () -> {});
    }

    @Override
    public void inBackground(Runnable task) {
        if (refresh == null) {
            refresh = new Refresh(task, null, () -> {});
        }
    }

    @Override
    public void sleep(Duration duration) {
        patience.awaitAtMost(new CompletableFuture<>(), duration);
    }

    @Override
    public void awaitResult(Duration atMost) {
        CompletableFuture<Boolean> result = nextResult == null ? state.nextResult() : nextResult;
        parts.listener().waitFor(() -> patience.awaitAtMost(result, atMost));
    }

    /** Whether this is the result of a load that ran on the caller's own thread, or that is for this caller alone. */
    boolean isOwn(Lookup lookup) {
        return loaded != null && loaded.lookup().entry() == lookup.entry() && (staysWithCaller() || !loaded.shared());
    }

    boolean loadedForItselfAlone() {
        return loaded != null && !loaded.shared();
    }

    private void planMarkedRefresh() {
        if (parts.threads().markedRefreshes.tryAcquire()) {
            planFlight(
                    () -> recomputeOnce(Trigger.REFRESH, found -> !state.isMarked((Copy<?>) found)),
                    parts.threads().markedRefreshes::release);
        }
    }

    private void planFlight(Supplier<Lookup> task, Runnable whenDone) {
        Flight flight = new Flight();
        if (refresh == null && state.backoffAt(scheduler.now()) == null && state.join(flight) == flight) {
            refresh = new Refresh(() -> sharing.lead(flight, task, this), flight, whenDone);
        } else {
            whenDone.run();
        }
    }

    /** The caller has a value to fall back on, so it waits for nobody else, and an outage does not fail it. */
    private Lookup refreshHere(Refresh planned, Lookup present) {
        refresh = null;
        Patience usual = patience;
        patience = new Patience(scheduler, scheduler.now(), Duration.ZERO, null);
        try {
            planned.task().run();
        } catch (Patience.Exhausted anotherIsLoading) {
            state.backoff = Backoff.whileAnotherLoads(scheduler.now());
        } catch (UnavailableException e) {
            if (!isFresh(present.entry())
                    && !isWithin(present.entry(), settings.staleness().longest())) {
                throw e;
            }
        } catch (RuntimeException e) {
            // Without an early refresh the loader would not have run, so it must not cost the caller a fresh value.
            if (!isFresh(present.entry()) || state.isMarked(copyOf(present))) {
                throw e;
            }
            parts.loads().warnRefreshThrew(e);
        } finally {
            patience = usual;
            planned.whenDone().run();
        }
        if (loaded != null) {
            return loaded.lookup();
        }
        // The attempt took time, so the strategy must judge a value that is not fresh any more.
        return isFresh(present.entry()) ? present : settings.strategy().get(this);
    }

    private void startRefresh() {
        Refresh planned = refresh;
        if (planned == null) {
            return;
        }
        hasCaller = false;
        load = Objects.requireNonNullElse(load.refresher(), load);
        patience = new Patience(scheduler, scheduler.now(), properties().waitLimit(), null);
        if (staysWithCaller() || !parts.threads().tryRun(() -> refreshOnWorker(planned))) {
            if (planned.flight() != null) {
                planned.flight().finish(state, new Flight.Abandoned());
            }
            planned.whenDone().run();
        }
    }

    private void refreshOnWorker(Refresh planned) {
        try {
            planned.task().run();
        } catch (UnavailableException e) {
            // Nobody is waiting, and the guard has counted it.
        } catch (RuntimeException e) {
            parts.loads().warnRefreshThrew(e);
        } finally {
            planned.whenDone().run();
        }
    }

    private Result<V> resultOf(Lookup lookup) {
        Copy<V> copy = copyOf(lookup);
        V value = loaded != null && loaded.lookup().entry() == copy
                ? loaded.value()
                : copy.value(parts.entries().codec());
        boolean waited = hasWaited(lookup);
        // A request that was already waiting may get an invalidated result, but nobody may cache it.
        boolean reusable = state.isValid(copy) && !copy.freshFor().isZero();
        return new Result<>(
                value,
                waited && lookup.outcome() == Outcome.HIT ? Outcome.COLLAPSED : lookup.outcome(),
                copy.age(scheduler.now()),
                reusable ? copy.freshFor() : Duration.ZERO,
                reusable ? settings.staleness() : Staleness.NONE,
                foundExpired,
                waited);
    }

    private boolean hasWaited(Lookup lookup) {
        return switch (lookup.outcome()) {
            case HIT, STALE, STALE_ON_ERROR -> sharing.hasWaited();
            case MISS, UNSTORED, COLLAPSED, UNAVAILABLE -> true;
        };
    }

    private boolean isImpatient() {
        return load.holds() != Load.Holds.NOTHING || Loads.isNested();
    }

    private boolean staysWithCaller() {
        return load.onCallersThread() || properties().refresh() == CacheProperties.Refresh.CALLER;
    }

    private Lookup keep(Loaded<V> result) {
        loaded = result;
        return result.lookup();
    }

    private Optional<Entry> see(@Nullable Copy<?> copy) {
        if (copy != null) {
            seenStamp = copy.stamp();
            foundExpired |= !isFresh(copy);
        }
        return Optional.ofNullable(copy);
    }

    /** The near cache may have kept a copy in place of the one that was read. That copy is no news either. */
    private void markSeen() {
        Copy<V> kept = state.copy();
        if (kept != null) {
            seenStamp = kept.stamp();
        }
    }

    @SuppressWarnings("unchecked") // A strategy can only return an entry that this slot gave it.
    private Copy<V> copyOf(Lookup lookup) {
        return (Copy<V>) lookup.entry();
    }
}
