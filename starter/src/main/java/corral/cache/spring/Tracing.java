package corral.cache.spring;

import corral.cache.Outcome;
import corral.cache.Trigger;
import corral.cache.internal.Listener;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;

/** Makes each load and each wait an observation, so that a trace shows who waited for what. A hit is neither. */
record Tracing(String cache, ObservationRegistry registry, TaskDecorator decorator, Meters meters) implements Listener {

    @Override
    public void answered(String strategy, Outcome outcome, Duration took, @Nullable Duration age) {
        meters.answered(strategy, outcome, took, age);
    }

    @Override
    public <T> T load(String strategy, Trigger trigger, Supplier<T> load) {
        return observation("load")
                .lowCardinalityKeyValue("trigger", trigger.name().toLowerCase(Locale.ROOT))
                .observe(() -> meters.load(strategy, trigger, load));
    }

    @Override
    public <T> T waitFor(Supplier<T> wait) {
        return observation("wait").observe(wait);
    }

    /** The host's decorator carries its context to the worker, and the caller's observation goes along. */
    @Override
    public Runnable decorate(Runnable task) {
        Observation parent = registry.getCurrentObservation();
        return decorator.decorate(parent == null ? task : () -> parent.scoped(task));
    }

    @Override
    public void switched(String strategy) {
        meters.switched(strategy);
    }

    private Observation observation(String act) {
        return Observation.createNotStarted("corral." + act, registry).lowCardinalityKeyValue("cache", cache);
    }
}
