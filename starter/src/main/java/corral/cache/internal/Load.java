package corral.cache.internal;

import corral.cache.Cache;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A loader, with what its caller knows about it.
 *
 * @param mayCache asked on the loader's thread; a result that it refuses goes to this caller alone
 * @param onCallersThread whether it must stay on the caller's thread even under {@code refresh: background}
 * @param refresher runs in its place, in the background, when there is a value to serve meanwhile
 * @param asOf a reading of the scheduler's clock, if the loader may see data as it was then, as in a transaction
 */
public record Load<V>(
        Cache.Loader<V> loader,
        Predicate<@Nullable V> mayCache,
        boolean onCallersThread,
        @Nullable Load<V> refresher,
        @Nullable Duration asOf,
        Holds holds) {

    /** What the caller holds that another's load may need. Unless that is nothing, it does not wait for long. */
    public enum Holds {
        NOTHING,
        /** Perhaps a connection, a row lock or a lease. */
        RESOURCES,
        /** It is part of a load on another thread, whose permit covers it. */
        A_PERMIT
    }

    public Load(Cache.Loader<V> loader, Predicate<@Nullable V> mayCache, boolean onCallersThread) {
        this(loader, mayCache, onCallersThread, null, null, Holds.NOTHING);
    }

    public static <V> Load<V> of(Cache.Loader<V> loader) {
        return new Load<>(loader, value -> true, false);
    }
}
