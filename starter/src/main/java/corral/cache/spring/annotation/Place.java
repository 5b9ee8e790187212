package corral.cache.spring.annotation;

import corral.cache.internal.Engine;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import org.jspecify.annotations.Nullable;

/**
 * Where a call's value is looked for and kept: one key of one cache.
 *
 * @param text the key as the engine knows it
 * @param operation the annotation that named it, if one did
 */
record Place(
        NamedCache cache, Object key, String text, @Nullable Operation operation) {

    Engine<Object> engine() {
        return cache.engine;
    }

    boolean isSameEntry(Place other) {
        return cache == other.cache && text.equals(other.text);
    }

    boolean accepts(@Nullable Object value) {
        return (operation == null || operation.accepts(value)) && cache.accepts(key, value);
    }
}
