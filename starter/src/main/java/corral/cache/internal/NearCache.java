package corral.cache.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one cache that this instance knows, within its share of the {@link Memory}. Dropping one is always safe:
 * whoever holds its {@link KeyState} finishes with it, and the next request starts afresh from the store.
 */
final class NearCache<V> {

    /** The keys that have one text: the newest variant, which links to the others. Nearly always there is only one. */
    private final class Variants extends Memory.Item {

        volatile KeyState<V> newest;

        Variants(Key first) {
            newest = new KeyState<>(first, cacheWide, forgottenAt, this);
        }

        @Override
        boolean isBeingLoaded() {
            return newest.flight() != null;
        }

        @Override
        void drop() {
            counts.evictions.increment();
            byText.remove(newest.text);
            chain(this).forEach(NearCache.this::forget);
            trimIfSparse();
        }
    }

    /** What a {@link Variants} takes, with its places in the map and in the queue. */
    private static final long BYTES_PER_TEXT = HeapSize.ofObject(4, 17) + HeapSize.MAP_ENTRY;

    /** A text's older variants are dropped, so that finding one stays quick. */
    private static final int MAX_VARIANTS = 16;

    final CacheWide cacheWide;

    private final Memory memory;
    private final Memory.Share share;
    private final Counts counts;
    private final Uncached uncached;

    private volatile Map<String, Variants> byText = new ConcurrentHashMap<>();
    private volatile Map<Alias, KeyState<V>> byAlias = new ConcurrentHashMap<>();
    private int mostTexts;

    /** The last time that this instance learnt of a change to a key which it no longer holds, or never held. */
    private long forgottenAt = Long.MIN_VALUE;

    NearCache(Memory memory, long mostBytes, CacheWide cacheWide, Counts counts, Uncached uncached) {
        this.memory = memory;
        this.share = memory.share(mostBytes);
        this.cacheWide = cacheWide;
        this.counts = counts;
        this.uncached = uncached;
    }

    KeyState<V> open(Key key) {
        KeyState<V> held = read(key.text(), key.variant());
        return held != null ? held : add(key);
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
        synchronized (memory) {
            noteForgotten(now.toNanos());
            byText = new ConcurrentHashMap<>();
            byAlias = new ConcurrentHashMap<>();
            share.clear();
        }
    }

    /** Applies a change to every variant of a text, or notes that there was one if none is held. */
    void change(String text, Duration now, Consumer<KeyState<V>> change) {
        // Under the lock, so that a key which is being opened or dropped gets either the change or the note.
        synchronized (memory) {
            Variants variants = byText.get(text);
            if (variants == null) {
                noteForgotten(now.toNanos());
            } else {
                chain(variants).forEach(change);
                weigh(variants);
            }
        }
    }

    /** Applies a change to every key, including those that are not held. */
    void changeAll(Duration now, Consumer<KeyState<V>> change) {
        noteForgotten(now.toNanos());
        byText.keySet().forEach(text -> change(text, now, change));
    }

    /** Finds the key for a reader, which makes it likelier to be kept. */
    @Nullable
    KeyState<V> read(String text, String variant) {
        Variants variants = byText.get(text);
        if (variants != null) {
            variants.noteRead();
        }
        return variant(variants, variant);
    }

    /** The variants of the text that are held, the newest first. */
    List<KeyState<V>> find(String text) {
        return chain(byText.get(text));
    }

    @Nullable
    KeyState<V> read(Alias alias) {
        KeyState<V> state = byAlias.get(alias);
        if (state != null) {
            state.item.noteRead();
        }
        return state;
    }

    /** Remembers the alias for as long as its key is held. A key has one at most. */
    void remember(Alias alias, Key key) {
        KeyState<V> state = variant(byText.get(key.text()), key.variant());
        if (state == null || state.alias != null) {
            return;
        }
        synchronized (memory) {
            Variants variants = holding(state);
            if (variants != null && state.alias == null) {
                state.alias = alias;
                byAlias.put(alias, state);
                weigh(variants);
            }
        }
    }

    boolean keep(KeyState<V> state, Copy<V> copy) {
        boolean kept = state.keep(copy);
        long bytes = BYTES_PER_TEXT + state.weight();
        if (bytes > share.limit) {
            uncached.tooLargeForMemory(bytes, share.limit);
        }
        synchronized (memory) {
            Variants variants = holding(state);
            if (variants != null) {
                weigh(variants);
            }
        }
        return kept;
    }

    long size() {
        return byText.size();
    }

    long bytes() {
        return share.bytes();
    }

    long limit() {
        return share.limit;
    }

    /** A new variant starts with all that the others know. */
    private KeyState<V> add(Key key) {
        synchronized (memory) {
            Variants variants = byText.get(key.text());
            KeyState<V> state = variant(variants, key.variant());
            if (state != null) {
                return state;
            }
            if (variants == null) {
                variants = new Variants(key);
                state = variants.newest;
                byText.put(key.text(), variants);
                share.add(variants);
                mostTexts = Math.max(mostTexts, byText.size());
            } else {
                state = new KeyState<>(key, cacheWide, Long.MIN_VALUE, variants);
                List<KeyState<V>> others = chain(variants);
                others.forEach(state::learnFrom);
                if (others.size() >= MAX_VARIANTS) {
                    others.get(MAX_VARIANTS - 2).olderVariant = null;
                    forget(others.get(MAX_VARIANTS - 1));
                }
                state.olderVariant = variants.newest;
                variants.newest = state;
            }
            weigh(variants);
            return state;
        }
    }

    private void forget(KeyState<V> dropped) {
        noteForgotten(dropped.learntAt());
        if (dropped.alias != null) {
            byAlias.remove(dropped.alias);
        }
    }

    private void noteForgotten(long learntAt) {
        synchronized (memory) {
            forgottenAt = Math.max(forgottenAt, learntAt);
        }
    }

    /** A map's table never shrinks, so each cache that was once large would keep one. */
    private void trimIfSparse() {
        if (mostTexts > 100 && byText.size() < mostTexts / 4) {
            byText = new ConcurrentHashMap<>(byText);
            byAlias = new ConcurrentHashMap<>(byAlias);
            share.trim();
            mostTexts = byText.size();
        }
    }

    private void weigh(Variants variants) {
        long bytes = BYTES_PER_TEXT;
        for (KeyState<V> state = variants.newest; state != null; state = state.olderVariant) {
            bytes += state.weight();
        }
        share.resize(variants, bytes);
    }

    /** Null if the state has been dropped. */
    private @Nullable Variants holding(KeyState<V> state) {
        Variants variants = byText.get(state.text);
        return state.equals(variant(variants, state.variant)) ? variants : null;
    }

    private @Nullable KeyState<V> variant(@Nullable Variants variants, String variant) {
        KeyState<V> state = variants == null ? null : variants.newest;
        while (state != null && !state.variant.equals(variant)) {
            state = state.olderVariant;
        }
        return state;
    }

    private List<KeyState<V>> chain(@Nullable Variants variants) {
        List<KeyState<V>> all = new ArrayList<>(1);
        for (KeyState<V> state = variants == null ? null : variants.newest; state != null; state = state.olderVariant) {
            all.add(state);
        }
        return all;
    }
}
