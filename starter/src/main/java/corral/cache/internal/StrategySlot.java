package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Decision;
import corral.cache.Entry;
import corral.cache.Lease;
import corral.cache.Lookup;
import corral.cache.Result;
import corral.cache.Slot;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The {@link Slot} that a strategy is given. One thread uses it at a time: the caller's, and then perhaps a worker's. */
final class StrategySlot<V> implements Slot {

    /** What the strategy asked to have done once it has answered, and the flight that it runs as, if any. */
    private record Task(Runnable work, @Nullable Flight flight) {}

    /** Takes a caller who may not be refused out of a strategy's loop, once it has waited for as long as it may. */
    private static final class WaitIsOver extends UnavailableException {
        WaitIsOver() {
            super(Reason.TIMED_OUT);
        }
    }

    private Read<V> read;
    private BlockingRead<V> driver;
    private @Nullable Task task;

    /** The flight that the strategy is leading in {@link #share}, until a load takes charge of it. */
    private @Nullable Flight leading;

    private @Nullable Lookup loaded;

    StrategySlot(Read<V> read, BlockingRead<V> driver) {
        this.read = read;
        this.driver = driver;
    }

    /** Has the strategy answer, and starts any refresh that is due. */
    Result<V> answer() {
        try {
            Lookup lookup = read.settings.strategy().get(this);
            if (task == null && !read.result.hasWaited(lookup)) {
                Leader<V> ofMarked = read.refresh.startIfDue(read.result.copyOf(lookup), null);
                task = ofMarked == null ? null : new Task(() -> loaded = driver.follow(ofMarked), ofMarked.flight);
            }
            boolean here = task != null && read.refresh.inBackground() == null;
            return read.result.resultOf(here ? runTaskHere(lookup) : lookup);
        } catch (WaitIsOver over) {
            return read.result.resultOf(recompute(Trigger.MISS));
        } finally {
            runTaskOnWorker();
        }
    }

    void tick() {
        read.settings.strategy().onTimer(this);
        runTaskOnWorker();
    }

    @Override
    public Optional<Entry> near() {
        return see(read.state.copy());
    }

    @Override
    public Optional<Entry> read() {
        return see(read.parts.entries().read(read.state, read.settings, Store.Purpose.LOAD));
    }

    @Override
    public Lookup recompute(Trigger trigger) {
        Lookup lookup = null;
        while (lookup == null) {
            Flight flight = leading == null ? read.newFlight() : leading;
            leading = null;
            lookup = driver.follow(
                    new Leader<>(read, flight, trigger, 0).withoutAsking(Claim.Visibility.FLEET_OVERWRITING));
        }
        loaded = lookup;
        return lookup;
    }

    @Override
    public Lookup loadOnce(Decision.Rule rule) {
        read.rule = rule;
        return driver.loadOnce();
    }

    @Override
    public Lease lock(Duration ttl) {
        return read.parts
                .leases()
                .lock(read.state, read.settings, ttl, read.parts.connections().areExhausted());
    }

    @Override
    public Lookup share(Supplier<Lookup> work) {
        Step<V> step = driver.firstThatIsNoWait(read::nextAsFollower);
        return step instanceof Step.Serve<V> serve ? serve.lookup() : lead(read.handOver(), work);
    }

    @Override
    public void shareInBackground(Supplier<Lookup> work) {
        Flight flight = task == null ? read.refresh.newFlight(read) : null;
        if (flight != null) {
            task = new Task(() -> lead(flight, work), flight);
        }
    }

    @Override
    public void inBackground(Runnable work) {
        if (task == null) {
            task = new Task(work, null);
        }
    }

    @Override
    public void sleep(Duration duration) {
        if (read.limit.mustStopWaiting()) {
            throw new WaitIsOver();
        }
        driver.await(new CompletableFuture<>(), duration);
    }

    @Override
    public CacheProperties properties() {
        return read.properties();
    }

    @Override
    public Duration remaining(Entry entry) {
        return read.remaining(entry);
    }

    @Override
    public double random() {
        return read.random();
    }

    @Override
    public boolean isFailing() {
        return read.isFailing();
    }

    /** Runs the work as this flight. If the work loads, its claim ends the flight. */
    private Lookup lead(Flight flight, Supplier<Lookup> work) {
        Flight.End end = new Flight.LeaderLeft();
        leading = flight;
        try {
            Lookup lookup = work.get();
            end = leading == null ? end : new Flight.Landed(lookup);
            return lookup;
        } finally {
            leading = null;
            flight.finish(end);
        }
    }

    /** The caller gets what the task loads. If that fails, it still gets the value that the strategy would serve. */
    private Lookup runTaskHere(Lookup present) {
        Task planned = Objects.requireNonNull(task);
        task = null;
        try {
            planned.work().run();
        } catch (RuntimeException failure) {
            return read.recover(failure, read.result.copyOf(present));
        }
        return loaded == null ? present : loaded;
    }

    private void runTaskOnWorker() {
        Task planned = task;
        Read<V> background = planned == null ? null : read.refresh.inBackground();
        if (planned != null && background != null) {
            read = background;
            driver = new BlockingRead<>(background);
            background.refresh.runOnWorker(planned.work(), planned.flight());
        } else if (planned != null && planned.flight() != null) {
            planned.flight().finish(new Flight.LeaderLeft());
        }
    }

    private Optional<Entry> see(@Nullable Copy<V> copy) {
        if (copy == null || !read.result.canUse(copy)) {
            return Optional.empty();
        }
        read.result.see(copy);
        return Optional.of(copy);
    }
}
