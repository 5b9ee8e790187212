package corral.cache.internal;

import corral.cache.Outcome;
import corral.cache.Trigger;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hears what one cache does, on the thread that does it. */
public interface Listener {

    /** A request has ended. The age is null if there was nothing to serve. */
    default void answered(String strategy, Outcome outcome, Duration took, @Nullable Duration age) {}

    /** Surrounds each run of the loader. */
    default <T> T load(String strategy, Trigger trigger, Supplier<T> load) {
        return load.get();
    }

    /** Surrounds each wait of a request for another's load. */
    default <T> T waitFor(Supplier<T> wait) {
        return wait.get();
    }

    /** Prepares a task that is about to be handed to another thread. */
    default Runnable decorate(Runnable task) {
        return task;
    }

    default void switched(String strategy) {}
}
