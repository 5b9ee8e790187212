package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Follows a {@link Read}'s steps on the present thread, which waits and loads as they say. */
final class BlockingRead<V> {

    private final Read<V> read;
    private final Caller.Blocking<V> caller;
    private final Workers workers;

    /** Whether this is a request's thread, as opposed to a worker, and whether it counts among the cache's waiters. */
    private boolean isRequest;

    private boolean countsAsWaiter;

    BlockingRead(Read<V> read) {
        this.read = read;
        this.caller = (Caller.Blocking<V>) read.caller;
        this.workers = read.parts.workers();
    }

    /** Has the strategy in force answer. */
    Result<V> answer() {
        isRequest = true;
        // Taken early, so that a flight's followers cannot leave its leader without a place.
        countsAsWaiter = workers.waiters.tryAcquire();
        try {
            // The other strategies wait in ways that could deadlock a connection pool, and know nothing of commits.
            boolean needsLayered = caller.seesDataAsOf() != null
                    || caller.holdsConnection()
                    || !caller.mayShare()
                    || read.bypassesCache();
            return needsLayered ? read.result.resultOf(loadOnce()) : new StrategySlot<>(read, this).answer();
        } finally {
            if (countsAsWaiter) {
                workers.waiters.release();
            }
            read.limit.stopWaiting();
        }
    }

    Lookup loadOnce() {
        while (true) {
            Step<V> step = read.next();
            if (step instanceof Step.Serve<V> serve) {
                return serve.lookup();
            }
            if (step instanceof Step.Load<V> load && !caller.handsLoadToWorker()) {
                return read.finish(load.claim(), () -> runLoader(load.claim()));
            }
            try {
                if (step instanceof Step.Wait<V> wait) {
                    await(wait.until(), wait.atMost());
                } else if (step instanceof Step.Load<V> load) {
                    Lookup loaded = loadOnWorker(load.claim());
                    if (loaded != null) {
                        return loaded;
                    }
                }
            } catch (UnavailableException failure) {
                return read.recover(failure);
            }
        }
    }

    /** Takes a leader to the end of its flight, with no value to fall back on. Returns null if it did not load. */
    @Nullable
    Lookup follow(Leader<V> leader) {
        Step<V> step = null;
        try {
            step = firstThatIsNoWait(leader::next);
        } finally {
            if (step == null) {
                leader.flight.finish(new Flight.LeaderLeft());
                read.limit.stopWaiting();
            }
        }
        if (step instanceof Step.Load<V> load) {
            Claim<V> claim = load.claim();
            Lookup lookup = read.result.loaded(claim, claim.finish(caller, () -> runLoader(claim)));
            // For a strategy without a near cache, a result that only this instance has is not stored.
            return claim.isInStore() ? lookup : new Lookup(lookup.entry(), Outcome.UNSTORED);
        }
        if (leader.flight.end.join() instanceof Flight.Failed failed) {
            throw failed.failure();
        }
        return null;
    }

    @Nullable
    Step<V> firstThatIsNoWait(Supplier<@Nullable Step<V>> steps) {
        Step<V> step = steps.get();
        while (step instanceof Step.Wait<V> wait) {
            await(wait.until(), wait.atMost());
            step = steps.get();
        }
        return step;
    }

    void await(CompletableFuture<?> until, Duration atMost) {
        if (isRequest && !countsAsWaiter) {
            countsAsWaiter = workers.waiters.tryAcquire();
            if (!countsAsWaiter) {
                read.limit.throwIfFinal(new UnavailableException(Reason.BUSY));
            }
        }
        try {
            read.parts.scheduler().await(until, atMost);
        } catch (UnavailableException interrupted) {
            read.limit.interrupt();
        }
    }

    /** The load goes on for the others if this caller gives up. Returns null if the read is to ask again. */
    private @Nullable Lookup loadOnWorker(Claim<V> claim) {
        read.handOver();
        CompletableFuture<@Nullable V> value = new CompletableFuture<>();
        Workers.Context context = workers.captureContext();
        Runnable load = () -> Futures.complete(value, () -> claim.finish(caller, () -> runLoader(claim)));
        if (!workers.tryRun(() -> context.runAnyway(load))) {
            throw claim.refuseAsBusy();
        }
        while (!value.isDone() && !read.limit.mustStopWaiting()) {
            await(value, read.limit.timeLeft());
        }
        Lookup lookup = read.result.loaded(claim, Futures.join(value));
        return claim.hasPublished() && read.expiredLongAgo(lookup.entry()) ? null : lookup;
    }

    private @Nullable V runLoader(Claim<V> claim) {
        return claim.run(() -> caller.load(read.state.text));
    }
}
