package corral.cache.spring;

import corral.cache.internal.Engine;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;

/** The meters that Spring Boot gives its own caches, under the same names and tags. */
final class BootMeters extends CacheMeterBinder<Engine<?>> {

    private final Engine<?> engine;

    BootMeters(Engine<?> engine) {
        super(engine, engine.name(), Tags.of("cache.manager", "cacheManager", "name", engine.name()));
        this.engine = engine;
    }

    @Override
    protected Long size() {
        return engine.vitals().nearKeys();
    }

    @Override
    protected long hitCount() {
        return engine.vitals().counts().hits.sum();
    }

    @Override
    protected Long missCount() {
        return engine.vitals().counts().misses.sum();
    }

    @Override
    protected Long evictionCount() {
        return engine.vitals().counts().evictions.sum();
    }

    @Override
    protected long putCount() {
        return engine.vitals().counts().puts.sum();
    }

    @Override
    protected void bindImplementationSpecificMetrics(MeterRegistry registry) {
        // Those are in StateMeters and EventMeters.
    }
}
