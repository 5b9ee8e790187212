package corral.cache.spring;

import corral.cache.Outcome;
import corral.cache.Trigger;
import corral.cache.internal.Engine;
import corral.cache.internal.Listener;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/** Makes each load and each wait an observation, so that a trace shows who waited for what. A hit is neither. */
record Tracing(String cache, ObservationRegistry registry, TaskDecorator decorator, Listener meters)
        implements Listener {

    private record Observed(Observation observation, Span meters) implements Span {

        @Override
        public <T extends @Nullable Object> T within(Supplier<T> code) {
            try (Observation.Scope unused = observation.openScope()) {
                return code.get();
            }
        }

        @Override
        public void end(@Nullable Throwable failure) {
            meters.end(failure);
            if (failure != null) {
                observation.error(failure);
            }
            observation.stop();
        }
    }

    @Override
    public void opened(Engine<?> engine) {
        meters.opened(engine);
    }

    @Override
    public void answered(String strategy, Outcome outcome, Duration took, @Nullable Duration age) {
        meters.answered(strategy, outcome, took, age);
    }

    @Override
    public Span loading(String strategy, Trigger trigger) {
        Observation load = observation("load")
                .lowCardinalityKeyValue("trigger", trigger.name().toLowerCase(Locale.ROOT))
                .start();
        return new Observed(load, meters.loading(strategy, trigger));
    }

    @Override
    public Span waiting() {
        return new Observed(observation("wait").start(), Span.NONE);
    }

    /** The host's decorator carries its context to the worker, and the caller's observation goes along. */
    @Override
    public Runnable decorate(Runnable task) {
        Observation parent = registry.getCurrentObservation();
        return decorator.decorate(parent == null ? task : () -> parent.scoped(task));
    }

    private Observation observation(String act) {
        return Observation.createNotStarted("corral." + act, registry).lowCardinalityKeyValue("cache", cache);
    }
}
