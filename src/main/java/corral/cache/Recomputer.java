package corral.cache;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Runs the query behind the guard, and turns its result into an entry with a jittered life. */
final class Recomputer {

    private final Loader loader;
    private final Guard guard;
    private final Scheduler scheduler;
    private final CacheListener listener;
    private final CacheProperties properties;

    Recomputer(Loader loader, Guard guard, Scheduler scheduler, CacheListener listener, CacheProperties properties) {
        this.loader = loader;
        this.guard = guard;
        this.scheduler = scheduler;
        this.listener = listener;
        this.properties = properties;
    }

    Entry recompute(KeyState state, Settings settings, Trigger trigger) {
        return guard.call(() -> {
            Instant stamp = state.stamp();
            Duration started = scheduler.now();
            boolean succeeded = false;
            listener.recomputing();
            try {
                Optional<Value> value = loader.load(state.key());
                succeeded = true;
                // Capped, or a process paused mid-query would wake with an old value and call it fresh.
                Duration cost = Comparators.min(scheduler.now().minus(started), properties.queryTimeout());
                // A value's TTL runs from when it lands, as with SET PX. Its age runs from the query's start.
                Duration freshFor = value.isPresent()
                        ? cost.plus(jittered(settings.ttl(), settings))
                        : jittered(properties.negativeTtl(), settings);
                return new Entry(new StoredEntry(value.orElse(null), stamp, freshFor, cost), started);
            } finally {
                listener.recomputed(
                        settings.strategy(), trigger, succeeded, scheduler.now().minus(started));
            }
        });
    }

    private Duration jittered(Duration ttl, Settings settings) {
        double factor = 1 + settings.jitter() * (2 * scheduler.random() - 1);
        return Duration.ofMillis(Math.round(ttl.toMillis() * factor));
    }
}
