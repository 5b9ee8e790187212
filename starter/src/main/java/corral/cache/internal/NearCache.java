package corral.cache.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The keys that this instance knows, bounded by size. Dropping one is always safe: whoever holds its {@link KeyState}
 * finishes with it, and the next request starts afresh from the store.
 */
final class NearCache<V> {

    /** The heap that a key's state, its copy and Caffeine's own records take, apart from the text and the value. */
    private static final int OVERHEAD = 310;

    final ChangeTimes cacheWide = new ChangeTimes(Long.MIN_VALUE);
    private final Cache<String, KeyState<V>> states;

    /** The last time that this instance learnt of a change to a key which it no longer holds, or never held. */
    private final AtomicLong forgottenAt = new AtomicLong(Long.MIN_VALUE);

    NearCache(long bytes, Counts counts) {
        this.states = Caffeine.newBuilder()
                .maximumWeight(bytes)
                .weigher((String key, KeyState<V> state) -> OVERHEAD + key.length() + state.weight())
                .evictionListener((@Nullable String key, @Nullable KeyState<V> state, RemovalCause cause) -> {
                    counts.evictions.increment();
                    forgottenAt.accumulateAndGet(Objects.requireNonNull(state).learntAt(), Math::max);
                })
                .executor(Runnable::run)
                .build();
    }

    KeyState<V> open(String key) {
        return states.get(key, absent -> new KeyState<>(key, cacheWide, forgottenAt.get()));
    }

    /** Applies a change to one key, or notes that there was one if the key is not held. */
    void change(String key, Duration now, Consumer<KeyState<V>> change) {
        // Under the map's lock, so that a key which is being opened or dropped gets either the change or the note.
        states.asMap().compute(key, (same, state) -> {
            if (state == null) {
                forgottenAt.accumulateAndGet(now.toNanos(), Math::max);
            } else {
                change.accept(state);
            }
            return state;
        });
    }

    /** Applies a change to every key, including those that are not held. */
    void changeAll(Duration now, Consumer<KeyState<V>> change) {
        forgottenAt.accumulateAndGet(now.toNanos(), Math::max);
        states.asMap().values().forEach(change);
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
