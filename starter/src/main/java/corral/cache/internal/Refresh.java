package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts the refresh of a value that a {@link Read} could serve as it is. A read tries that once at most. */
final class Refresh<V> {

    /** Whether the key is due, and its batch is to refresh it in the background together with the others. */
    boolean isLeftToBatch;

    private final Read<V> read;
    private final Supplier<Workers.Context> context;
    private boolean tried;

    Refresh(Read<V> read, Supplier<Workers.Context> context) {
        this.read = read;
        this.context = context;
    }

    /**
     * Refreshes the copy if the strategy has a reason, or the copy is marked or will soon be distrusted. Returns the refresh's leader if the
     * caller's own thread is to go on with it, and null if it runs in the background or not at all.
     */
    @Nullable
    Leader<V> startIfDue(Copy<V> copy, @Nullable Trigger strategysReason) {
        Trigger trigger = strategysReason == null ? ownReason(copy) : strategysReason;
        if (trigger == null || read.result.waited) {
            return null;
        }
        if (read.batch != null && read.batch.refreshesInBackground) {
            isLeftToBatch |= isFree();
            return null;
        }
        Read<V> background = read.batch == null ? inBackground() : null;
        Read<V> loading = background == null ? read : background;
        Flight flight = background != null || canImproveOn(copy) ? newFlight(loading) : null;
        if (flight == null) {
            return null;
        }
        // A caller has a value to fall back on, so it waits for nobody else.
        Leader<V> leader =
                new Leader<>(loading, flight, trigger, copy.stamp()).unlessFound(this::isNotDue, background != null);
        // However many keys are marked, their refreshes leave the limiter a permit for misses.
        if (trigger == Trigger.REFRESH && !leader.takeSparePermit()) {
            leader.leave();
            return null;
        }
        if (background == null) {
            return leader;
        }
        runOnWorker(() -> new BlockingRead<>(background).follow(leader), flight);
        return null;
    }

    /** A read of the same key for a worker, or null if this caller refreshes on its own thread. */
    @Nullable
    Read<V> inBackground() {
        Caller.Blocking<V> standIn =
                read.properties().refresh() == CacheProperties.Refresh.BACKGROUND ? read.caller.inBackground() : null;
        return standIn == null ? null : new Read<>(read.parts, read.trust, read.state, read.settings, standIn, context);
    }

    /** Makes a flight the key's, unless it has one or is backing off. */
    @Nullable
    Flight newFlight(Read<V> leader) {
        if (tried || !isFree()) {
            return null;
        }
        tried = true;
        Flight flight = leader.newFlight();
        return read.state.replaceFlight(null, flight) ? flight : null;
    }

    /** Without a free thread, or without the caller's context, there is no refresh. A later read tries again. */
    void runOnWorker(Runnable task, @Nullable Flight flight) {
        Runnable abandon = () -> {
            if (flight != null) {
                flight.finish(new Flight.LeaderLeft());
            }
        };
        Runnable reporting = () -> {
            try {
                task.run();
            } catch (RuntimeException failure) {
                report(read.parts, failure);
            }
        };
        Workers.Context callers = context.get();
        boolean started = read.parts.workers().tryRun(() -> {
            if (!callers.run(reporting)) {
                abandon.run();
            }
        });
        if (!started) {
            abandon.run();
        }
    }

    /** The guard has counted an outage, and the log has it already. */
    static void report(EngineParts<?> parts, RuntimeException failure) {
        if (!(failure instanceof UnavailableException)) {
            parts.warnings().once("A refresh of cache '{}' threw, and has no caller to tell.", parts.name(), failure);
        }
    }

    private @Nullable Trigger ownReason(Copy<V> copy) {
        if (read.state.isMarked(copy)) {
            return Trigger.REFRESH;
        }
        return read.trust.runsOutSoon(copy) ? Trigger.EARLY : null;
    }

    /** A transaction that began before the copy was loaded might load older data. */
    private boolean canImproveOn(Copy<V> copy) {
        Duration asOf = read.caller.seesDataAsOf();
        return read.caller.mayShare() && (asOf == null || !copy.age(asOf).isNegative());
    }

    private boolean isFree() {
        return read.state.backoffAt(read.parts.scheduler().now()) == null && read.state.flight() == null;
    }

    private boolean isNotDue(Copy<V> found) {
        return ownReason(found) == null
                && read.rule
                        .decide(read, found)
                        .filter(decision -> decision.refresh() == null)
                        .isPresent();
    }
}
