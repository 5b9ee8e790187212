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
 * @param impatient whether the caller may hold something that another's load needs, so that it must not wait for long
 */
public record Load<V>(
        Cache.Loader<V> loader,
        Predicate<@Nullable V> mayCache,
        boolean onCallersThread,
        @Nullable Load<V> refresher,
        @Nullable Duration asOf,
        boolean impatient) {

    public Load(Cache.Loader<V> loader, Predicate<@Nullable V> mayCache, boolean onCallersThread) {
        this(loader, mayCache, onCallersThread, null, null, false);
    }

    public static <V> Load<V> of(Cache.Loader<V> loader) {
        return new Load<>(loader, value -> true, false);
    }
}
