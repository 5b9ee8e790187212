package corral.cache.spring;

import corral.cache.CacheProperties;
import corral.cache.Scheduler;
import corral.cache.internal.Engine;
import corral.cache.internal.Listener;
import corral.cache.internal.Warnings;
import corral.cache.redis.RedisHealth;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.beans.factory.ObjectProvider;

/** Chooses the meters that a new cache gets. */
final class CacheMeters implements CorralAutoConfiguration.Meters {

    /** A cache's meters take about 15 KB of heap, and 2 KB of each scrape. */
    private static final int MOST_CACHES = 1000;

    private final ObjectProvider<MeterRegistry> registries;
    private final Scheduler scheduler;
    private final RedisHealth redis;
    private final AtomicInteger caches = new AtomicInteger();
    private final Warnings warnings = new Warnings();

    CacheMeters(ObjectProvider<MeterRegistry> registries, Scheduler scheduler, RedisHealth redis) {
        this.registries = registries;
        this.scheduler = scheduler;
        this.redis = redis;
    }

    /** Spring Boot makes timers of {@link Tracing}'s observations. All caches share those, or each would have a dozen more series. */
    static MeterFilter sharingObservationTimers() {
        Set<String> timers = Set.of("corral.load", "corral.load.active", "corral.wait", "corral.wait.active");
        MeterFilter withoutCache = MeterFilter.ignoreTags("cache");
        return new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                return timers.contains(id.getName()) ? withoutCache.map(id) : id;
            }
        };
    }

    @Override
    public Optional<Listener> forCache(String name, CacheProperties properties) {
        return Optional.ofNullable(registries.getIfUnique())
                .map(registry -> properties.detailedMetrics()
                        ? new DetailedMeters(name, registry, scheduler, redis)
                        : usualMeters(registry));
    }

    private Listener usualMeters(MeterRegistry registry) {
        return new Listener() {
            @Override
            public void opened(Engine<?> cache) {
                if (caches.incrementAndGet() <= MOST_CACHES) {
                    new StateMeters(cache, redis, registry).bindTo(registry);
                } else {
                    warnings.once(
                            "Cache '{}' and later ones have no meters, because {} caches have them already.",
                            cache.name(),
                            MOST_CACHES);
                }
            }
        };
    }
}
