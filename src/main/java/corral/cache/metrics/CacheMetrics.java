package corral.cache.metrics;

import corral.cache.Answer;
import corral.cache.CacheListener;
import corral.cache.Outcome;
import corral.cache.Scheduler;
import corral.cache.Strategy;
import corral.cache.Switchboard;
import corral.cache.Trigger;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.DoubleStream;
import org.springframework.stereotype.Component;

/**
 * Counts and times what the cache does. Every series exists from the start, at zero, because {@code rate()}
 * misses the burst that creates a series. No tag takes its value from a request.
 */
@Component
class CacheMetrics implements CacheListener {

    private static final Duration[] LATENCY = millis(
            0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 200, 300, 400, 500, 750, 1000, 1500, 2500, 4000, 6000, 10_000);
    private static final Duration[] AGE = millis(
            500, 1000, 2000, 3000, 5000, 7500, 10_000, 12_500, 15_000, 30_000, 60_000, 70_000, 100_000, 200_000,
            400_000);

    private final MeterRegistry registry;
    private final Map<String, Map<Outcome, Timer>> requests = new HashMap<>();
    private final Timer age;
    private final Counter fenced;
    private final Counter invalidations;
    private final RecentPeak running;

    CacheMetrics(MeterRegistry registry, Switchboard switchboard, Scheduler scheduler) {
        this.registry = registry;
        switchboard.names().forEach(this::register);
        age = Timer.builder("pricing.cache.age")
                .description("Age of the values served")
                .serviceLevelObjectives(AGE)
                .register(registry);
        fenced = Counter.builder("pricing.cache.fenced.writes")
                .description("Results that Redis turned away after a lost lease or an invalidation")
                .register(registry);
        invalidations = Counter.builder("pricing.cache.invalidations")
                .description("Invalidations that this instance recorded")
                .register(registry);
        running = new RecentPeak(scheduler);
        Gauge.builder("pricing.cache.recomputes.peak", running::peak)
                .description("Most queries running at once, in this second and the last")
                .register(registry);
    }

    @Override
    public void answered(Strategy strategy, Answer answer, Duration took) {
        requests(strategy, answer.outcome()).record(took);
        age.record(answer.age());
    }

    @Override
    public void unavailable(Strategy strategy, Duration took) {
        requests(strategy, Outcome.UNAVAILABLE).record(took);
    }

    @Override
    public void recomputing() {
        running.add(1);
    }

    @Override
    public void recomputed(Strategy strategy, Trigger trigger, boolean succeeded, Duration took) {
        running.add(-1);
        recomputes(strategy.name(), trigger, succeeded).increment();
        recomputeTime(strategy.name()).record(took);
    }

    @Override
    public void fenced() {
        fenced.increment();
    }

    @Override
    public void invalidated() {
        invalidations.increment();
    }

    private void register(String strategy) {
        Map<Outcome, Timer> timers = new EnumMap<>(Outcome.class);
        for (Outcome outcome : Outcome.values()) {
            timers.put(
                    outcome,
                    Timer.builder("pricing.cache.requests")
                            .description("Time that requests spent in the cache")
                            .tags("strategy", strategy, "outcome", tag(outcome))
                            .serviceLevelObjectives(LATENCY)
                            .register(registry));
        }
        requests.put(strategy, timers);
        for (Trigger trigger : Trigger.values()) {
            recomputes(strategy, trigger, true);
            recomputes(strategy, trigger, false);
        }
        recomputeTime(strategy);
    }

    private Timer requests(Strategy strategy, Outcome outcome) {
        return Objects.requireNonNull(
                Objects.requireNonNull(requests.get(strategy.name())).get(outcome));
    }

    private Counter recomputes(String strategy, Trigger trigger, boolean succeeded) {
        return Counter.builder("pricing.cache.recomputes")
                .description("Queries that the guard let through")
                .tags("strategy", strategy, "trigger", tag(trigger), "result", succeeded ? "success" : "failure")
                .register(registry);
    }

    private Timer recomputeTime(String strategy) {
        return Timer.builder("pricing.cache.recompute")
                .description("Time that queries took, after the limiter")
                .tag("strategy", strategy)
                .serviceLevelObjectives(LATENCY)
                .register(registry);
    }

    private static String tag(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    private static Duration[] millis(double... bounds) {
        return DoubleStream.of(bounds)
                .mapToObj(bound -> Duration.ofNanos(Math.round(bound * 1e6)))
                .toArray(Duration[]::new);
    }
}
