package corral.cache.internal;

import corral.cache.Outcome;
import corral.cache.Trigger;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hears what one cache does. */
public interface Listener {

    /** A load or a wait. It may end on another thread than the one that started it. */
    interface Span {

        Span NONE = failure -> {};

        /** Surrounds the loader's own code. */
        default <T extends @Nullable Object> T within(Supplier<T> code) {
            return code.get();
        }

        void end(@Nullable Throwable failure);
    }

    /** Is called once, before the cache is used. */
    default void opened(Engine<?> cache) {}

    /** A request has ended. The age is null if there was nothing to serve. */
    default void answered(String strategy, Outcome outcome, Duration took, @Nullable Duration age) {}

    default Span loading(String strategy, Trigger trigger) {
        return Span.NONE;
    }

    /** A request has begun to wait for another's load. */
    default Span waiting() {
        return Span.NONE;
    }

    /** Gives the task the present thread's context, for another thread to run it in. */
    default Runnable decorate(Runnable task) {
        return task;
    }
}
