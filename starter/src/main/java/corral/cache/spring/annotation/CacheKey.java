package corral.cache.spring.annotation;

import corral.cache.internal.Engine;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One key of one cache, under which a call's value is looked for and kept.
 *
 * @param prefix the host's for this call, if it has one of its own
 * @param text the key as the engine knows it
 * @param operation the annotation that named it, if one did
 */
record CacheKey(
        NamedCache cache,
        Object key,
        @Nullable String prefix,
        String text,
        @Nullable Operation operation) {

    /** Returns null for a key that has no stable form. */
    static @Nullable CacheKey of(NamedCache cache, Object key, @Nullable Operation operation) {
        String prefix = cache.settings.prefix();
        String text = cache.textOf(prefix, key);
        return text == null ? null : new CacheKey(cache, key, prefix, text, operation);
    }

    Engine<Object> engine() {
        return cache.engine;
    }

    boolean accepts(@Nullable Object value) {
        return (operation == null || operation.accepts(value)) && cache.accepts(key, value);
    }

    /** False if the prefix names the caller's tenant, and nothing has brought that tenant to this thread. */
    boolean hasThisThreadsPrefix() {
        try {
            return Objects.equals(prefix, cache.settings.prefix());
        } catch (RuntimeException needsTheCallersThread) {
            return false;
        }
    }

    /**
     * Whether the arguments still give this key. A method that runs after its caller has gone on sees any change that
     * the caller has made to them, such as the next page number in a filter.
     */
    boolean hasSameArguments() {
        return (operation != null && operation.arguments().allMatch(cache::isImmutable)) || isThisThreadsKey();
    }

    /** False if the arguments have changed, or the key reads a tenant or a language that this thread does not have. */
    boolean isThisThreadsKey() {
        try {
            return text.equals(cache.textOf(prefix, operation == null ? key : operation.key()));
        } catch (RuntimeException needsTheCallersThread) {
            return false;
        }
    }
}
