package corral.cache.internal;

import corral.cache.Cache;
import corral.cache.EntryOptions;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A batch of the typed API. */
record TypedBatch<V>(Cache.BatchLoader<V> loader, TypedCaller<V> caller) implements Batch.Blocking<String, V> {

    static <V> TypedBatch<V> onThisThread(
            Cache.BatchLoader<V> loader,
            BiFunction<String, @Nullable V, EntryOptions> options,
            Connections connections) {
        Cache.Loader<V> ofOneKey = key -> loader.load(Set.of(key)).get(key);
        return new TypedBatch<>(loader, TypedCaller.onThisThread(ofOneKey.with(options), connections));
    }

    @Override
    public Map<String, ? extends @Nullable V> load(List<String> keys) {
        return loader.load(new LinkedHashSet<>(keys));
    }

    @Override
    public Key keyOf(String key) {
        return Key.of(key);
    }

    @Override
    public Caller<V> callerOf(String key) {
        return caller;
    }

    @Override
    public Batch.Blocking<String, V> inBackground() {
        return new TypedBatch<>(loader, TypedCaller.alreadyOnWorker(caller.loader()));
    }
}
