package corral.cache.spring.annotation;

import corral.cache.internal.Hit;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * A call that is to be answered from the cache if it can be: a {@code @Cacheable} method's, or a {@code Cache.get} with
 * a loader.
 *
 * @param name of the method, for the log and to tell its loads from another method's
 * @param method runs it, and throws only {@code ThrowableWrapper}
 * @param repeat runs it again in the background, if that can be done
 */
record CacheableCall(
        List<CacheKey> keys,
        Object name,
        ValueType valueType,
        Supplier<@Nullable Object> method,
        @Nullable Repetition repeat) {

    static CacheableCall ofLoader(CacheKey key, Supplier<@Nullable Object> loader) {
        return new CacheableCall(List.of(key), "a loader", ValueType.ANY, loader, null);
    }

    /** The first cache. It lends the call its threads, its log and its transactions. */
    NamedCache cache() {
        return keys.get(0).cache();
    }

    /** Only the first key is tried, because it wins if Redis has a value for it. It never blocks. */
    @Nullable
    Hit<Object> plainHit() {
        Hit<Object> hit = cache().plainHit(keys.get(0).key());
        return hit != null && valueType.fits(hit.value()) ? hit : null;
    }

    /** What the transaction has itself put or loaded under one of the keys. */
    @Nullable
    ValueWrapper findIn(@Nullable Transaction transaction) {
        for (CacheKey key : keys) {
            ValueWrapper own = transaction == null ? null : transaction.find(key.cache(), key.key());
            if (own != null && valueType.fits(own.get())) {
                return own;
            }
        }
        return null;
    }

    /** As in Spring, the first of several keys that has a value answers alone. If none has, a load fills them all. */
    CacheableCall narrowed(Predicate<CacheKey> mayBeRead) {
        if (keys.size() > 1) {
            for (CacheKey key : keys) {
                if (mayBeRead.test(key) && key.engine().hasFresh(key.key())) {
                    return new CacheableCall(List.of(key), name, valueType, method, repeat);
                }
            }
        }
        return this;
    }
}
