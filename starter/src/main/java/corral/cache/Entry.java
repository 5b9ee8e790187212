package corral.cache;

import java.time.Duration;

/** One load's result, as a strategy sees it. */
public interface Entry {

    /** The age at which it turns stale. Age counts from the start of the load. */
    Duration freshFor();

    /** How long the load took, not counting its wait at the limiter. */
    Duration cost();

    /** Whether the loader returned null. */
    boolean isNegative();

    /** Whether it has a TTL of its own, past which it is never served. */
    default boolean hasOwnTtl() {
        return false;
    }
}
