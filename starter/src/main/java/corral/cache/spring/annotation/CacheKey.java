package corral.cache.spring.annotation;

import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import corral.cache.internal.Lifetime;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import org.jspecify.annotations.Nullable;

/**
 * One key of one cache, under which a call's value is looked for and kept.
 *
 * @param given the object that Spring has worked out
 * @param prefix what the host's function gives for this call, if it has one
 * @param key the same as the engine knows it
 * @param operation the annotation that named it, if one did
 */
record CacheKey(
        NamedCache cache,
        Object given,
        String prefix,
        Key key,
        @Nullable Operation operation) {

    /** Returns null for a key under which nothing can be cached. */
    static @Nullable CacheKey of(NamedCache cache, Object given, @Nullable Operation operation) {
        String prefix = cache.rules.computedPrefix();
        Key key = cache.keyOf(prefix, given);
        return key == null ? null : new CacheKey(cache, given, prefix, key, operation);
    }

    Engine<Object> engine() {
        return cache.engine;
    }

    boolean accepts(@Nullable Object value) {
        return (operation == null || operation.accepts(value)) && cache.accepts(value);
    }

    Lifetime lifetimeOf(@Nullable Object value) {
        return cache.lifetimeOf(given, value, operation == null ? Lifetime.USUAL : operation.lifetimeOf(value));
    }

    /** False if the prefix names the caller's tenant, and nothing has brought that tenant to this thread. */
    boolean hasThisThreadsPrefix() {
        try {
            return prefix.equals(cache.rules.computedPrefix());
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
            return key.equals(cache.keyOf(prefix, operation == null ? given : operation.key()));
        } catch (RuntimeException needsTheCallersThread) {
            return false;
        }
    }
}
