package corral.cache;

import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * One key's operations, handed to a {@link Strategy} for one request. None of them fails because the store is
 * away. Those that query or wait throw {@link UnavailableException}, and all waits share one deadline.
 */
public final class Slot {

    /** The collaborators that every slot of one cache shares. */
    record Parts(Tiers tiers, Leases leases, Recomputer recomputer, Scheduler scheduler, CacheProperties properties) {}

    private final Parts parts;
    private final KeyState state;
    private final Settings settings;
    private final Duration arrived;
    private boolean foundExpired;
    private boolean joinedFlight;

    Slot(Parts parts, KeyState state, Settings settings, Duration arrived) {
        this.parts = parts;
        this.state = state;
        this.settings = settings;
        this.arrived = arrived;
    }

    // Reading

    /** The fleet's entry, fresh or not. */
    public Optional<Entry> read() {
        return noted(parts.tiers().read(state));
    }

    public Optional<Entry> readFresh() {
        return read().filter(this::isFresh);
    }

    /** The youngest entry that this instance has read or written, fresh or not. It costs no round trip. */
    public Optional<Entry> near() {
        return noted(state.entry());
    }

    // Time and chance

    /** The freshness that the entry has left: negative once it is stale. */
    public Duration remaining(Entry entry) {
        return entry.bornAt().plus(entry.freshFor()).minus(parts.scheduler().now());
    }

    public boolean isFresh(Entry entry) {
        return remaining(entry).compareTo(Duration.ZERO) > 0;
    }

    /** Whether the entry expired less than this long ago. "No such key" is never served stale. */
    public boolean isWithin(Entry entry, Duration window) {
        return !entry.isNegative() && remaining(entry).plus(window).compareTo(Duration.ZERO) > 0;
    }

    /** A draw from [0, 1). */
    public double random() {
        return parts.scheduler().random();
    }

    public CacheProperties properties() {
        return parts.properties();
    }

    // Querying

    /** Runs the query and stores its result over whatever is there. */
    public Lookup recompute(Trigger trigger) {
        Entry entry = parts.recomputer().recompute(state, settings, trigger);
        return loaded(entry, parts.tiers().write(state, entry, keepFor(entry)));
    }

    /** Runs the query and shares its result, or its failure, with the fleet if the lease is still ours. */
    public Lookup recompute(Trigger trigger, Lease lease) {
        try {
            Entry entry = parts.recomputer().recompute(state, settings, trigger);
            return loaded(entry, parts.tiers().writeFenced(state, entry, keepFor(entry), lease));
        } catch (UnavailableException e) {
            // A refusal by this instance's guard is no reason for another instance not to try.
            if (e.reason() == Reason.FAILED) {
                lease.fail();
            }
            throw e;
        }
    }

    public Backoff backoff() {
        return state.backoff();
    }

    // Deciding who queries

    /** Tries once for the fleet's lock, for a fixed time. */
    public Lease lock(Duration ttl) {
        return parts.leases().fixed(state.key(), ttl);
    }

    /** Tries once for the fleet's lock, as a short lease that is renewed until it is closed. */
    public Lease lease() {
        return parts.leases().renewed(state.key());
    }

    /** Runs the task, or shares the result of the one that this instance is already running for the key. */
    public Lookup share(Supplier<Lookup> task) {
        joinedFlight = true;
        Lookup lookup = state.flight().join(task, shared -> Lookup.collapsed(shared.entry()), timeLeft());
        // A request can join a flight that has slept through a long pause of the process.
        if (remaining(lookup.entry()).plus(properties().waitLimit()).isNegative()) {
            throw new UnavailableException(Reason.TIMED_OUT);
        }
        return lookup;
    }

    /** Like {@link #share}, without waiting for the result. */
    public void shareInBackground(Supplier<Lookup> task) {
        state.flight().start(task);
    }

    /** Runs the task on another thread, however many like it are running. It is dropped if none is free. */
    public void inBackground(Runnable task) {
        parts.scheduler().tryRun(() -> {
            try {
                task.run();
            } catch (UnavailableException e) {
                // Nobody is waiting, and the guard has counted it.
            }
        });
    }

    // Waiting

    public void sleep(Duration duration) {
        timeLeft();
        parts.scheduler().sleep(duration);
    }

    /** Sleeps, but wakes as soon as the fleet says that the key has changed. */
    public void awaitNews(Duration atMost) {
        timeLeft();
        state.awaitNews(parts.scheduler(), atMost);
    }

    Answer answer(Lookup lookup, Duration now) {
        Entry entry = lookup.entry();
        // A request that was already waiting may get an invalidated result, but nobody may cache it.
        boolean valid = state.isValid(entry);
        return new Answer(
                entry.stored().value(),
                lookup.outcome(),
                now.minus(entry.bornAt()),
                valid ? entry.freshFor() : Duration.ZERO,
                valid ? staleness() : Staleness.NONE,
                foundExpired,
                joinedFlight);
    }

    private Duration timeLeft() {
        Duration left =
                arrived.plus(properties().waitLimit()).minus(parts.scheduler().now());
        if (left.isNegative()) {
            throw new UnavailableException(Reason.TIMED_OUT);
        }
        return left;
    }

    private Optional<Entry> noted(Optional<Entry> entry) {
        foundExpired |= entry.isPresent() && !isFresh(entry.get());
        return entry;
    }

    private Staleness staleness() {
        return settings.strategy().staleness(properties());
    }

    private Duration keepFor(Entry entry) {
        return entry.isNegative()
                ? entry.freshFor()
                : entry.freshFor().plus(staleness().longest());
    }

    private static Lookup loaded(Entry entry, boolean stored) {
        return new Lookup(entry, stored ? Outcome.MISS : Outcome.UNSTORED);
    }
}
