package corral.cache.internal;

import corral.cache.Outcome;
import corral.cache.Scheduler;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One cache's running totals on this instance. */
public final class Counts {

    /** Reads that were answered without waiting for a load. */
    public final LongAdder hits = new LongAdder();

    public final LongAdder misses = new LongAdder();

    /** A batch is one load. */
    public final LongAdder loads = new LongAdder();

    public final LongAdder failedLoads = new LongAdder();

    /** The time that all loads took, whether or not they failed. */
    public final LongAdder loadNanos = new LongAdder();

    /** Values stored, whether loaded or put. */
    public final LongAdder puts = new LongAdder();

    /** Near copies dropped to make room. */
    public final LongAdder evictions = new LongAdder();

    public final LongAdder invalidations = new LongAdder();
    public final LongAdder marks = new LongAdder();

    /** Results that the store turned away, or kept only for those who were waiting. */
    public final LongAdder fenced = new LongAdder();

    public final LongAdder lostLeases = new LongAdder();
    public final LongAdder limiterRefusals = new LongAdder();
    public final LongAdder breakerRefusals = new LongAdder();

    private final Map<Outcome, LongAdder> outcomes = new EnumMap<>(Outcome.class);

    Counts() {
        for (Outcome outcome : Outcome.values()) {
            outcomes.put(outcome, new LongAdder());
        }
    }

    /** The reads that ended so. It leaves out the plain hits. */
    public LongAdder of(Outcome outcome) {
        return Objects.requireNonNull(outcomes.get(outcome));
    }

    /** Counts and times a load that starts now. */
    Listener.Span counting(Listener.Span load, Scheduler scheduler) {
        long started = scheduler.nanoTime();
        return new Listener.Span() {
            @Override
            public <T extends @Nullable Object> T within(Supplier<T> code) {
                return load.within(code);
            }

            @Override
            public void end(@Nullable Throwable failure) {
                (failure == null ? loads : failedLoads).increment();
                loadNanos.add(scheduler.nanoTime() - started);
                load.end(failure);
            }
        };
    }
}
