package corral.cache;

import java.time.Duration;

/** Hears what the cache does, on the thread that does it. */
public interface CacheListener {

    default void answered(Strategy strategy, Answer answer, Duration took) {}

    default void unavailable(Strategy strategy, Duration took) {}

    /** The guard let a query through. A call to {@link #recomputed} always follows. */
    default void recomputing() {}

    default void recomputed(Strategy strategy, Trigger trigger, boolean succeeded, Duration took) {}

    /** The store turned a result away, because its lease was lost or its key invalidated. */
    default void fenced() {}

    default void invalidated() {}
}
