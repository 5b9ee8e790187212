package corral.benchmark.soak;

import java.util.Locale;

/** What the soak can do to the fleet. {@link Patient#heal} undoes each. */
enum Fault {
    REDIS_CUT,
    REDIS_FROZEN,
    REDIS_SLOW,
    REDIS_FLUSHED,
    MESSAGES_LOST,
    POSTGRES_CUT,
    POSTGRES_FROZEN,
    QUERIES_FAIL,
    QUERIES_SLOW,
    QUERIES_HANG,
    INVALIDATIONS,
    INSTANCE_KILLED,
    INSTANCE_STOPPED;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
