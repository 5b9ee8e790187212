package corral.cache.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * The keys that this instance knows, bounded by size. Dropping one is always safe: whoever holds its {@link KeyState}
 * finishes with it, and the next request starts afresh from the store.
 */
final class NearCache<V> {

    /** The heap that a key's state, its copy and Caffeine's own records take, apart from the text and the value. */
    private static final int OVERHEAD = 300;

    final Marks marks = new Marks();
    private final Cache<String, KeyState<V>> states;

    NearCache(long bytes, Counts counts) {
        this.states = Caffeine.newBuilder()
                .maximumWeight(bytes)
                .weigher((String key, KeyState<V> state) -> OVERHEAD + key.length() + state.weight())
                .evictionListener((key, state, cause) -> counts.evictions.increment())
                .executor(Runnable::run)
                .build();
    }

    KeyState<V> open(String key) {
        return states.get(key, absent -> new KeyState<>(key, marks));
    }

    /** Finds the key for a reader, which makes it likelier to be kept. */
    @Nullable
    KeyState<V> read(String key) {
        return states.getIfPresent(key);
    }

    @Nullable
    KeyState<V> find(String key) {
        return states.policy().getIfPresentQuietly(key);
    }

    Collection<KeyState<V>> all() {
        return states.asMap().values();
    }

    boolean keep(KeyState<V> state, Copy<V> copy) {
        boolean kept = state.keep(copy);
        // Caffeine weighs a value only when it is written.
        states.asMap().replace(state.key, state, state);
        return kept;
    }

    long size() {
        return states.estimatedSize();
    }

    long bytes() {
        return states.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }
}
