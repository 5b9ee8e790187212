package corral.cache.spring;

import corral.cache.Outcome;
import corral.cache.internal.Counts;
import corral.cache.internal.Engine;
import corral.cache.internal.Uncached;
import corral.cache.redis.RedisHealth;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import java.util.EnumSet;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * One cache's meters that are read at each scrape, and so cost a request nothing. The first five are those that Spring
 * Boot gives its own caches, under the same names and tags. Without {@code detailed-metrics} they are 24 series, and all that a
 * cache has.
 */
final class StateMeters extends CacheMeterBinder<Engine<?>> {

    static final String LOADS = "Loads that the guard let through";

    private final Engine<?> cache;
    private final RedisHealth redis;
    private final MeterRegistry registry;

    StateMeters(Engine<?> cache, RedisHealth redis, MeterRegistry registry) {
        super(cache, cache.name(), Tags.of("cache.manager", "cacheManager", "name", cache.name()));
        this.cache = cache;
        this.redis = redis;
        this.registry = registry;
    }

    @Override
    protected Long size() {
        return cache.vitals().nearKeys();
    }

    @Override
    protected long hitCount() {
        return cache.vitals().counts().hits.sum();
    }

    @Override
    protected Long missCount() {
        return cache.vitals().counts().misses.sum();
    }

    @Override
    protected Long evictionCount() {
        return cache.vitals().counts().evictions.sum();
    }

    @Override
    protected long putCount() {
        return cache.vitals().counts().puts.sum();
    }

    @Override
    protected void bindImplementationSpecificMetrics(MeterRegistry same) {
        gauge(
                "near.bytes",
                "The heap that this cache's keys take, by estimate",
                () -> cache.vitals().nearBytes());
        gauge(
                "near.limit.bytes",
                "The heap that they may take",
                () -> cache.vitals().nearLimit());
        gauge(
                "queued.changes",
                "Invalidations and marks that wait for Redis",
                () -> cache.vitals().queuedChanges());
        degraded("source", () -> cache.vitals().guard().source().isDegraded());
        degraded(
                "redis",
                () -> redis.state().isDegraded() || cache.vitals().leases().isDegraded());
        Counts counts = cache.vitals().counts();
        count("invalidations", "Invalidations that this instance recorded", counts.invalidations);
        count("refusals", "Loads that the guard turned away", counts.limiterRefusals, "reason", "limiter");
        count("refusals", "Loads that the guard turned away", counts.breakerRefusals, "reason", "breaker");
        for (Uncached.Reason reason : Uncached.Reason.values()) {
            count(
                    "uncached",
                    "Keys and values that could not be cached",
                    cache.uncached().count(reason),
                    "reason",
                    tagOf(reason));
        }
        for (Outcome outcome : EnumSet.complementOf(EnumSet.of(Outcome.HIT, Outcome.MISS))) {
            count(
                    "outcomes",
                    "Reads that were neither a hit nor an ordinary miss",
                    counts.of(outcome),
                    "outcome",
                    tagOf(outcome));
        }
        FunctionCounter.builder("corral.cache.load.time", counts.loadNanos, nanos -> nanos.sum() / 1e9)
                .description("Time that loads took, after the limiter")
                .baseUnit("seconds")
                .tag("cache", cache.name())
                .register(registry);
        if (cache.properties().detailedMetrics()) {
            bindDetails(counts);
        } else {
            // Prometheus wants the same tags as DetailedMeters gives this name.
            count("recomputes", LOADS, counts.loads, "result", "success", "strategy", "all", "trigger", "all");
            count("recomputes", LOADS, counts.failedLoads, "result", "failure", "strategy", "all", "trigger", "all");
        }
    }

    private void bindDetails(Counts counts) {
        for (String name : cache.strategies()) {
            flag("strategy", "the strategy in force", () -> cache.strategy().equals(name), "strategy", name);
        }
        flag("guard.enabled", "a guard that is on", () -> cache.properties().guard());
        flag("breaker.open", "a breaker that is open", () -> cache.vitals().breakerOpen(), "dependency", "source");
        flag("breaker.open", "a breaker that is open", redis::isBreakerOpen, "dependency", "redis");
        gauge(
                "limiter.in.use",
                "Loads holding a permit",
                () -> cache.vitals().guard().limiter().inUse());
        gauge(
                "limiter.limit",
                "Permits that the limiter has",
                () -> cache.vitals().guard().limiter().limit());
        gauge(
                "near.keys",
                "Keys in this instance's memory",
                () -> cache.vitals().nearKeys());
        count("refreshes", "Refresh marks that this instance recorded", counts.marks);
        count("fenced.writes", "Results that lost their lease or were invalidated on the way", counts.fenced);
        count("lost.leases", "Leases that had run out or been evicted when their load ended", counts.lostLeases);
    }

    static String tagOf(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }

    private void degraded(String dependency, BooleanSupplier isSet) {
        flag("degraded", "a dependency that is failing", isSet, "dependency", dependency);
    }

    private void flag(String name, String meaning, BooleanSupplier isSet, String... tags) {
        gauge(name, "1 for " + meaning + ", else 0", () -> isSet.getAsBoolean() ? 1 : 0, tags);
    }

    private void gauge(String name, String description, Supplier<Number> value, String... tags) {
        Gauge.builder("corral.cache." + name, value)
                .description(description)
                .tag("cache", cache.name())
                .tags(tags)
                .register(registry);
    }

    private void count(String name, String description, LongAdder total, String... tags) {
        FunctionCounter.builder("corral.cache." + name, total, LongAdder::sum)
                .description(description)
                .tag("cache", cache.name())
                .tags(tags)
                .register(registry);
    }
}
