package corral.cache.internal;

import corral.cache.Cache;
import org.jspecify.annotations.Nullable;

/**
 * A caller of the typed API. It knows nothing of transactions, except that it may hold a connection.
 *
 * @param loadsOnWorker a worker has none of the caller's connection
 */
record TypedCaller<V>(Cache.Loader<V> loader, boolean loadsOnWorker, boolean holdsConnection)
        implements Caller.Blocking<V> {

    static <V> TypedCaller<V> onWorker(Cache.Loader<V> loader) {
        return new TypedCaller<>(loader, false, false);
    }

    @Override
    public @Nullable V load(String key) {
        return loader.load(key);
    }

    @Override
    public Caller.Blocking<V> inBackground() {
        return onWorker(loader);
    }

    @Override
    public boolean failsAtLimits() {
        return true;
    }
}
