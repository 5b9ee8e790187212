package corral.cache.internal;

import corral.cache.Codec;
import org.jspecify.annotations.Nullable;

/** A value that was found in the cache. The caller may keep it and change it. */
public final class Hit<V> {

    final Copy<V> copy;

    private final @Nullable V value;

    private Hit(Copy<V> copy, @Nullable V value) {
        this.copy = copy;
        this.value = value;
    }

    /** Null if the copy no longer decodes, as when a constructor rejects a date that has passed. It is dropped then. */
    static <V> @Nullable Hit<V> of(KeyState<V> state, Copy<V> copy, Codec<V> codec) {
        try {
            return new Hit<>(copy, copy.value(codec));
        } catch (RuntimeException unreadable) {
            state.drop(copy);
            return null;
        }
    }

    public @Nullable V value() {
        return value;
    }
}
