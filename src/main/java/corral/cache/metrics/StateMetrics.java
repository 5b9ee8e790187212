package corral.cache.metrics;

import corral.cache.Condition;
import corral.cache.Switchboard;
import corral.cache.guard.DatabaseGuard;
import corral.cache.redis.RedisBreaker;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.BooleanSupplier;
import java.util.function.ToDoubleFunction;
import org.springframework.stereotype.Component;

/** The meters that are read at each scrape: the settings in force, the limiter and the breakers. */
@Component
class StateMetrics implements MeterBinder {

    private final Switchboard switchboard;
    private final DatabaseGuard guard;
    private final RedisBreaker redis;

    StateMetrics(Switchboard switchboard, DatabaseGuard guard, RedisBreaker redis) {
        this.switchboard = switchboard;
        this.guard = guard;
        this.redis = redis;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        for (String name : switchboard.names()) {
            flag(
                            "strategy",
                            "the strategy in force",
                            () -> switchboard.settings().strategy().name().equals(name))
                    .tag("strategy", name)
                    .register(registry);
        }
        flag("guard.enabled", "a guard that is on", () -> switchboard.settings().guard())
                .register(registry);
        Gauge.builder("pricing.cache.limiter.in.use", guard::inUse)
                .description("Queries holding a permit")
                .register(registry);
        Gauge.builder("pricing.cache.limiter.limit", guard::limit)
                .description("Permits that the limiter has")
                .register(registry);
        refusals(registry, "limiter", DatabaseGuard::limiterRefusals);
        refusals(registry, "breaker", DatabaseGuard::breakerRefusals);
        dependency(registry, "postgres", guard.condition(), guard::isBreakerOpen);
        dependency(registry, "redis", redis.condition(), redis::isOpen);
    }

    private void refusals(MeterRegistry registry, String reason, ToDoubleFunction<DatabaseGuard> count) {
        FunctionCounter.builder("pricing.cache.refusals", guard, count)
                .description("Queries that the guard turned away")
                .tag("reason", reason)
                .register(registry);
    }

    private static void dependency(MeterRegistry registry, String name, Condition condition, BooleanSupplier open) {
        flag("degraded", "a dependency that is failing", condition::isDegraded)
                .tag("dependency", name)
                .register(registry);
        flag("breaker.open", "a breaker that is open", open)
                .tag("dependency", name)
                .register(registry);
    }

    private static Gauge.Builder<?> flag(String name, String meaning, BooleanSupplier isSet) {
        return Gauge.builder("pricing.cache." + name, () -> isSet.getAsBoolean() ? 1 : 0)
                .description("1 for " + meaning + ", else 0");
    }
}
