package corral.cache.spring;

import corral.cache.Outcome;
import corral.cache.Scheduler;
import corral.cache.Trigger;
import corral.cache.internal.Engine;
import corral.cache.internal.Listener;
import corral.cache.redis.RedisHealth;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import org.jspecify.annotations.Nullable;

/**
 * The histograms of a cache with {@code detailed-metrics}, and its loads by strategy and trigger. A strategy's series all start at zero before it is used, because
 * {@code rate()} misses the burst that creates a series. No tag takes its value from a request.
 */
@SuppressWarnings("EnumOrdinal") // The lists are made from the same enums, and a hit should not pay for a map.
final class DetailedMeters implements Listener {

    /** Each list is in the order of its enum. */
    private record Series(List<Timer> requests, List<Counter> successes, List<Counter> failures, Timer loadTime) {}

    private static final Duration[] LATENCY = millis(
            0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 200, 300, 400, 500, 750, 1000, 1500, 2500, 4000, 6000, 10_000);
    private static final Duration[] AGE = millis(
            500, 1000, 2000, 3000, 5000, 7500, 10_000, 12_500, 15_000, 30_000, 60_000, 70_000, 100_000, 200_000,
            400_000);

    private final String cache;
    private final MeterRegistry registry;
    private final Scheduler scheduler;
    private final RedisHealth redis;
    private final Map<String, Series> byStrategy = new ConcurrentHashMap<>();
    private final Timer age;
    private final RecentPeak running = new RecentPeak();

    DetailedMeters(String cache, MeterRegistry registry, Scheduler scheduler, RedisHealth redis) {
        this.cache = cache;
        this.registry = registry;
        this.scheduler = scheduler;
        this.redis = redis;
        this.age = timer("age", "Age of the values served", AGE).register(registry);
    }

    @Override
    public void opened(Engine<?> engine) {
        engine.strategies().forEach(this::series);
        new StateMeters(engine, redis, registry).bindTo(registry);
        Gauge.builder("corral.cache.recomputes.peak", running::peak)
                .description("Most loads running at once, in this second and the last")
                .tag("cache", cache)
                .register(registry);
    }

    @Override
    public void answered(String strategy, Outcome outcome, Duration took, @Nullable Duration served) {
        series(strategy).requests().get(outcome.ordinal()).record(took);
        if (served != null) {
            age.record(served);
        }
    }

    @Override
    public Span loading(String strategy, Trigger trigger) {
        Series series = series(strategy);
        Duration started = scheduler.now();
        running.add(1);
        return failure -> {
            running.add(-1);
            (failure == null ? series.successes() : series.failures())
                    .get(trigger.ordinal())
                    .increment();
            series.loadTime().record(scheduler.now().minus(started));
        };
    }

    private Series series(String strategy) {
        Series series = byStrategy.get(strategy);
        return series != null ? series : byStrategy.computeIfAbsent(strategy, this::register);
    }

    private Series register(String strategy) {
        return new Series(
                each(
                        Outcome.values(),
                        outcome -> timer("requests", "Time that requests spent in the cache", LATENCY)
                                .tags("strategy", strategy, "outcome", outcome)
                                .register(registry)),
                each(Trigger.values(), trigger -> loads(strategy, trigger, "success")),
                each(Trigger.values(), trigger -> loads(strategy, trigger, "failure")),
                timer("recompute", "Time that loads took, after the limiter", LATENCY)
                        .tag("strategy", strategy)
                        .register(registry));
    }

    private Counter loads(String strategy, String trigger, String result) {
        return Counter.builder("corral.cache.recomputes")
                .description(StateMeters.LOADS)
                .tags("cache", cache, "strategy", strategy, "trigger", trigger, "result", result)
                .register(registry);
    }

    private Timer.Builder timer(String name, String description, Duration[] buckets) {
        return Timer.builder("corral.cache." + name)
                .description(description)
                .tag("cache", cache)
                .serviceLevelObjectives(buckets);
    }

    private static <T> List<T> each(Enum<?>[] values, Function<String, T> meter) {
        return Arrays.stream(values)
                .map(value -> meter.apply(StateMeters.tagOf(value)))
                .toList();
    }

    private static Duration[] millis(double... bounds) {
        return DoubleStream.of(bounds)
                .mapToObj(bound -> Duration.ofNanos(Math.round(bound * 1e6)))
                .toArray(Duration[]::new);
    }

    /** The highest that a level has been in this second and the last. A sampled gauge would miss a 300 ms burst. */
    private final class RecentPeak {

        private long second;
        private int level;
        private int thisSecond;
        private int lastSecond;

        synchronized void add(int change) {
            roll();
            level += change;
            thisSecond = Math.max(thisSecond, level);
        }

        synchronized int peak() {
            roll();
            return Math.max(thisSecond, lastSecond);
        }

        private void roll() {
            long now = scheduler.now().toSeconds();
            if (now != second) {
                lastSecond = now == second + 1 ? thisSecond : level;
                thisSecond = level;
                second = now;
            }
        }
    }
}
