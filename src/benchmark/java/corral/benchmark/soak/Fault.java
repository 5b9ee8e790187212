package corral.benchmark.soak;

import java.util.Locale;
import java.util.Set;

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
    EACH_INVALIDATED,
    ALL_INVALIDATED,
    ONE_REFRESHED,
    ALL_REFRESHED,
    BUSY_WRITER,
    INSTANCE_KILLED,
    INSTANCE_STOPPED;

    /** Only these can leave an instance with nothing to serve. */
    static final Set<Fault> OF_POSTGRES =
            Set.of(POSTGRES_CUT, POSTGRES_FROZEN, QUERIES_FAIL, QUERIES_SLOW, QUERIES_HANG);

    static final Set<Fault> FATAL = Set.of(INSTANCE_KILLED, INSTANCE_STOPPED);

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
