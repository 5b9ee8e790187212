package corral.cache;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.Collection;
import java.util.Optional;

/**
 * The keys that this instance knows, bounded by size. Eviction is always safe: whoever holds an evicted
 * {@link KeyState} finishes with it, and the next request starts afresh from the store.
 */
final class NearCache {

    /** What even an empty key weighs, which bounds the number of keys too. */
    private static final int LEAST_WEIGHT = 4096;

    private final LoadingCache<String, KeyState> states;

    NearCache(CacheProperties properties, Scheduler scheduler) {
        this.states = Caffeine.newBuilder()
                .maximumWeight(properties.nearCacheSize().toBytes())
                .weigher((String key, KeyState state) -> weigh(state))
                .executor(Runnable::run)
                .build(key -> new KeyState(key, scheduler, properties.waitLimit()));
    }

    KeyState open(String key) {
        return states.get(key);
    }

    Optional<KeyState> find(String key) {
        return Optional.ofNullable(states.policy().getIfPresentQuietly(key));
    }

    Collection<KeyState> all() {
        return states.asMap().values();
    }

    boolean keep(KeyState state, Entry entry) {
        boolean kept = state.keep(entry);
        // Caffeine weighs a value only when it is written.
        states.asMap().replace(state.key(), state, state);
        return kept;
    }

    private static int weigh(KeyState state) {
        int size = state.entry().map(e -> e.stored().value()).map(Value::size).orElse(0);
        return Math.max(LEAST_WEIGHT, size);
    }
}
