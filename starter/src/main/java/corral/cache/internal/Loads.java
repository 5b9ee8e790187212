package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Scheduler;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a loader behind the guard, and turns its result into an entry with a jittered life. */
final class Loads<V> {

    /**
     * A finished load.
     *
     * @param value the very object that the loader returned
     * @param shared false if the value is for the loader's own caller alone
     */
    record Loaded<V>(Lookup lookup, @Nullable V value, boolean shared) {}

    private record Ran<V>(@Nullable V value, boolean mayCache, long stamp, Duration started, Duration cost) {}

    /** The loads that a thread is inside, innermost first. */
    private record Nesting(
            Loads<?> cache, String key, @Nullable Nesting outer) {}

    private static final Logger log = LoggerFactory.getLogger(Loads.class);
    private static final ThreadLocal<@Nullable Nesting> nesting = new ThreadLocal<>();

    private final String cache;
    private final Entries<V> entries;
    private final Guard guard;
    private final Scheduler scheduler;
    private final Listener listener;
    private final AtomicBoolean warnedNotCached = new AtomicBoolean();
    private final AtomicBoolean warnedRefreshThrew = new AtomicBoolean();

    Loads(String cache, Entries<V> entries, Guard guard, Listener listener) {
        this.cache = cache;
        this.entries = entries;
        this.guard = guard;
        this.scheduler = entries.scheduler();
        this.listener = listener;
    }

    static boolean isNested() {
        return nesting.get() != null;
    }

    /** Whether this thread is inside the key's own load, so that waiting for the key would be waiting for itself. */
    boolean isInside(String key) {
        for (Nesting load = nesting.get(); load != null; load = load.outer()) {
            if (load.cache() == this && load.key().equals(key)) {
                return true;
            }
        }
        return false;
    }

    /** Loads and stores over whatever is there. */
    Loaded<V> run(KeyState<V> state, Settings settings, Load<V> load, Trigger trigger) {
        return store(state, settings, callLoader(state, settings, load, trigger, null), null);
    }

    /** Loads, stores behind the fence, and ends the lease. A failure starts or lengthens the key's backoff. */
    Loaded<V> run(KeyState<V> state, Settings settings, Load<V> load, Trigger trigger, HeldLease lease) {
        try {
            return store(state, settings, callLoader(state, settings, load, trigger, lease), lease);
        } catch (UnavailableException e) {
            // A full limiter says nothing about the source's health.
            if (e.reason() != Reason.BUSY) {
                state.backoff = Backoff.after(e, state.backoff, scheduler.now());
            }
            // A refusal by this instance's guard is no reason for another instance not to try.
            if (e.reason() == Reason.FAILED && settings.properties().failFast()) {
                lease.release(Backoff.FIRST);
            }
            throw e;
        } finally {
            lease.release(Duration.ZERO);
        }
    }

    /** Encodes the value, or throws IllegalArgumentException with the cause. */
    StoredEntry entryOf(@Nullable V value, long stamp, Duration cost, Settings settings) {
        byte[] bytes = value == null ? null : entries.codec().encode(value);
        if (bytes != null && bytes.length > settings.properties().maxValueBytes()) {
            throw new IllegalArgumentException("The value takes %d bytes, and max-value-size is %d."
                    .formatted(bytes.length, settings.properties().maxValueBytes()));
        }
        return new StoredEntry(bytes, stamp, settings.freshFor(value == null, cost, scheduler.random()), cost);
    }

    void warnNotCached(RuntimeException cause) {
        if (!warnedNotCached.getAndSet(true)) {
            log.warn("Cache '{}' does not keep a value, which goes to its caller alone. {}", cache, cause.getMessage());
        }
    }

    void warnRefreshThrew(RuntimeException cause) {
        if (!warnedRefreshThrew.getAndSet(true)) {
            log.warn("A refresh of cache '{}' threw, and has no caller to tell. This is logged once.", cache, cause);
        }
    }

    private Ran<V> callLoader(
            KeyState<V> state, Settings settings, Load<V> load, Trigger trigger, @Nullable HeldLease lease) {
        Nesting outer = nesting.get();
        Duration timeout = settings.properties().queryTimeout();
        boolean nested = outer != null || load.holds() == Load.Holds.A_PERMIT;
        return guard.call(state, settings.properties().guard(), nested, () -> {
            long next = state.nextStamp();
            Duration started = scheduler.now();
            Duration asOf = Objects.requireNonNullElse(load.asOf(), started);
            long stamp = load.asOf() == null ? next : entries.changes().backdate(state.key, next, asOf);
            boolean current = load.asOf() == null
                    || (stamp > state.floor()
                            && started.minus(asOf)
                                            .compareTo(settings.properties().ttl())
                                    < 0);
            if (lease != null) {
                lease.extendTo(started.plus(timeout));
            }
            nesting.set(new Nesting(this, state.key, outer));
            try {
                return listener.load(settings.strategy().name(), trigger, () -> {
                    V value = load.loader().load(state.key);
                    // Capped, or a process paused mid-load would wake with an old value and call it fresh.
                    Duration cost = Durations.min(scheduler.now().minus(started), timeout);
                    return new Ran<>(value, current && load.mayCache().test(value), stamp, asOf, cost);
                });
            } catch (RuntimeException thrown) {
                if (!guard.isOutage(thrown)) {
                    state.backoff = Backoff.afterUnshared(scheduler.now());
                }
                throw thrown;
            } finally {
                nesting.set(outer);
            }
        });
    }

    private Loaded<V> store(KeyState<V> state, Settings settings, Ran<V> ran, @Nullable HeldLease lease) {
        if (!ran.mayCache()) {
            return unshared(state, settings, ran);
        }
        StoredEntry entry;
        Copy<V> copy;
        try {
            entry = entryOf(ran.value(), ran.stamp(), ran.cost(), settings);
            copy = new Copy<>(entry, ran.started(), entries.codec(), settings);
        } catch (RuntimeException cannotEncode) {
            warnNotCached(cannotEncode);
            return unshared(state, settings, ran);
        }
        state.backoff = null;
        boolean stored = lease == null
                ? entries.write(state, entry, copy, settings)
                : entries.writeFenced(state, entry, copy, settings, lease);
        return new Loaded<>(new Lookup(copy, stored ? Outcome.MISS : Outcome.UNSTORED), ran.value(), true);
    }

    private Loaded<V> unshared(KeyState<V> state, Settings settings, Ran<V> ran) {
        state.backoff = Backoff.afterUnshared(scheduler.now());
        StoredEntry empty = new StoredEntry(null, ran.stamp(), Duration.ZERO, ran.cost());
        Copy<V> copy = new Copy<>(empty, ran.started(), entries.codec(), settings);
        return new Loaded<>(new Lookup(copy, Outcome.UNSTORED), ran.value(), false);
    }
}
