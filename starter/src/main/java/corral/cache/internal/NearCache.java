package corral.cache.internal;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The keys that this instance knows, bounded by size. Dropping one is always safe: whoever holds its {@link KeyState}
 * finishes with it, and the next request starts afresh from the store.
 *
 * <p>The map goes by a key's text, and holds the newest of its variants, which links to the others. Nearly always there
 * is only one.
 */
final class NearCache<V> {

    /** The heap that a key's state, its copy and Caffeine's own records take, apart from the key and the value. */
    private static final int OVERHEAD = 334;

    /** A text's older variants are dropped, so that finding one stays quick. */
    private static final int MAX_VARIANTS = 16;

    final CacheWide cacheWide;
    private final Cache<String, KeyState<V>> states;

    /** The last time that this instance learnt of a change to a key which it no longer holds, or never held. */
    private final AtomicLong forgottenAt = new AtomicLong(Long.MIN_VALUE);

    NearCache(long bytes, CacheWide cacheWide, Counts counts) {
        this.cacheWide = cacheWide;
        this.states = Caffeine.newBuilder()
                .maximumWeight(bytes)
                .weigher((String text, KeyState<V> newest) -> weigh(newest))
                .evictionListener((@Nullable String text, @Nullable KeyState<V> newest, RemovalCause cause) -> {
                    counts.evictions.increment();
                    chain(newest).forEach(state -> forgottenAt.accumulateAndGet(state.learntAt(), Math::max));
                })
                .executor(Runnable::run)
                .build();
    }

    KeyState<V> open(Key key) {
        KeyState<V> held = read(key.text(), key.variant());
        while (held == null) {
            held = variant(states.asMap().compute(key.text(), (text, newest) -> with(key, newest)), key.variant());
        }
        return held;
    }

    /** Applies a change that the store has recorded. */
    void apply(Change change, Duration now) {
        if (change.key() == null) {
            cacheWide.advance(change.kind(), change.at(), now);
        } else if (change.kind() == Change.Kind.TAG_EVICTED) {
            cacheWide.tags.recorded(change.key(), change.at(), now.toNanos());
        } else if (change.kind() == Change.Kind.INVALIDATED || change.kind() == Change.Kind.MARKED) {
            change(change.key(), now, state -> state.advance(change.kind(), change.at(), now));
        }
    }

    void dropAll(Duration now) {
        forgottenAt.accumulateAndGet(now.toNanos(), Math::max);
        states.invalidateAll();
    }

    /** Applies a change to every variant of a text, or notes that there was one if none is held. */
    void change(String text, Duration now, Consumer<KeyState<V>> change) {
        // Under the map's lock, so that a key which is being opened or dropped gets either the change or the note.
        states.asMap().compute(text, (same, newest) -> {
            if (newest == null) {
                forgottenAt.accumulateAndGet(now.toNanos(), Math::max);
            }
            chain(newest).forEach(change);
            return newest;
        });
    }

    /** Applies a change to every key, including those that are not held. */
    void changeAll(Duration now, Consumer<KeyState<V>> change) {
        forgottenAt.accumulateAndGet(now.toNanos(), Math::max);
        states.asMap().keySet().forEach(text -> change(text, now, change));
    }

    /** Finds the key for a reader, which makes it likelier to be kept. */
    @Nullable
    KeyState<V> read(String text, String variant) {
        return variant(states.getIfPresent(text), variant);
    }

    /** The variants of the text that are held, the newest first. */
    List<KeyState<V>> find(String text) {
        return chain(states.policy().getIfPresentQuietly(text));
    }

    boolean keep(KeyState<V> state, Copy<V> copy) {
        boolean kept = state.keep(copy);
        // Caffeine weighs a value only when it is written.
        states.asMap().computeIfPresent(state.text, (text, newest) -> newest);
        return kept;
    }

    long size() {
        return states.estimatedSize();
    }

    long bytes() {
        return states.policy().eviction().orElseThrow().weightedSize().orElseThrow();
    }

    /** Returns the newest variant, once the key is among them. A new one starts with all that the others know. */
    private KeyState<V> with(Key key, @Nullable KeyState<V> newest) {
        if (newest != null && variant(newest, key.variant()) != null) {
            return newest;
        }
        KeyState<V> added = new KeyState<>(key, cacheWide, newest == null ? forgottenAt.get() : Long.MIN_VALUE);
        List<KeyState<V>> others = chain(newest);
        others.forEach(added::learnFrom);
        if (others.size() >= MAX_VARIANTS) {
            others.get(MAX_VARIANTS - 2).olderVariant = null;
        }
        added.olderVariant = newest;
        return added;
    }

    private static <V> @Nullable KeyState<V> variant(@Nullable KeyState<V> newest, String variant) {
        KeyState<V> state = newest;
        while (state != null && !state.variant.equals(variant)) {
            state = state.olderVariant;
        }
        return state;
    }

    private static <V> List<KeyState<V>> chain(@Nullable KeyState<V> newest) {
        List<KeyState<V>> all = new ArrayList<>(1);
        for (KeyState<V> state = newest; state != null; state = state.olderVariant) {
            all.add(state);
        }
        return all;
    }

    private static int weigh(KeyState<?> newest) {
        long bytes = 0;
        for (KeyState<?> state = newest; state != null; state = state.olderVariant) {
            bytes += OVERHEAD + state.text.length() + state.variant.length() + (long) state.weight();
        }
        return (int) Math.min(Integer.MAX_VALUE, bytes);
    }
}
