package corral.cache.internal;

import corral.cache.Cache;
import org.jspecify.annotations.Nullable;

/**
 * A caller of the typed API. It does not wait for commits, but it may be in a transaction.
 *
 * @param handsLoadToWorker whether a miss is loaded on a worker, which has none of the caller's connection
 */
record TypedCaller<V>(Cache.Loader<V> loader, boolean handsLoadToWorker, boolean holdsConnection, boolean mayHoldLocks)
        implements Caller.Blocking<V> {

    static <V> TypedCaller<V> onThisThread(Cache.Loader<V> loader, Connections connections) {
        return new TypedCaller<>(loader, false, connections.isHeldByThisThread(), connections.mayThisThreadHoldLocks());
    }

    static <V> TypedCaller<V> handingToWorker(Cache.Loader<V> loader) {
        return new TypedCaller<>(loader, true, false, false);
    }

    static <V> TypedCaller<V> alreadyOnWorker(Cache.Loader<V> loader) {
        return new TypedCaller<>(loader, false, false, false);
    }

    @Override
    public @Nullable V load(String key) {
        return loader.load(key);
    }

    @Override
    public void loaded(Claim<V> claim, @Nullable V value) {
        claim.complete(value, Lifetime.of(loader.optionsFor(claim.key().text(), value)));
    }

    @Override
    public Caller.Blocking<V> inBackground() {
        return alreadyOnWorker(loader);
    }

    @Override
    public boolean failsAtLimits() {
        return true;
    }
}
