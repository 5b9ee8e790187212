package corral.cache.internal;

import corral.cache.Cache;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A loader, with what its caller knows about it.
 *
 * @param mayCache asked on the loader's thread; a result that it refuses goes to this caller alone
 * @param onCallersThread whether it must stay on the caller's thread even under {@code refresh: background}
 */
public record Load<V>(Cache.Loader<V> loader, Predicate<@Nullable V> mayCache, boolean onCallersThread) {

    public static <V> Load<V> of(Cache.Loader<V> loader) {
        return new Load<>(loader, value -> true, false);
    }
}
