package corral.cache.internal;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The code that wants many keys at once, as the engine sees it. Each key has a {@link Caller} as it would alone, but only
 * the batch loads.
 *
 * @param <I> what the loader knows a key as
 */
public interface Batch<I, V> {

    /** A batch whose thread waits for the values. */
    interface Blocking<I, V> extends Batch<I, V> {
        Map<I, ? extends @Nullable V> load(List<I> ids);
    }

    /** A batch that is given a future. */
    interface Async<I, V> extends Batch<I, V> {
        /** The future may fail only with an unchecked exception. */
        CompletableFuture<Map<I, ? extends @Nullable V>> startLoad(List<I> ids, Claim<V> claim);
    }

    Key keyOf(I id);

    Caller<V> callerOf(I id);

    /** Who loads in this batch's place under {@code refresh: background}, or null if nobody can. */
    @Nullable
    Blocking<I, V> inBackground();
}
