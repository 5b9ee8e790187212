package corral.cache.spring.annotation;

import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A put, an eviction or a clear.
 *
 * @param key null for every key
 * @param put null to evict
 */
record Write(
        Engine<?> cache, @Nullable String key, @Nullable Put put) {

    /**
     * @param madeAt when the method that returned the value was called
     * @param isUnchanged whether the object that was put is still as it was then
     */
    record Put(Encoded value, Duration madeAt, BooleanSupplier isUnchanged) {}

    static Write eviction(Engine<?> cache, @Nullable String key) {
        return new Write(cache, key, null);
    }

    Write asEviction() {
        return eviction(cache, key);
    }

    int valueBytes() {
        return put == null ? 0 : put.value().size();
    }

    /**
     * Makes it now. A put of a value that has since changed, or that cannot be read back, evicts.
     *
     * @param asOf see {@link Engine#put(String, Encoded, Duration, Duration)}
     */
    void apply(@Nullable Duration asOf, @Nullable Duration sinceOwnClear) {
        if (key == null) {
            cache.clear();
            return;
        }
        try {
            if (put != null && put.isUnchanged().getAsBoolean()) {
                cache.put(key, put.value(), asOf, sinceOwnClear);
                return;
            }
        } catch (RuntimeException cannotDecode) {
            cache.warnings().once("Cache '{}' does not keep a value. {}", cache.name(), cannotDecode.getMessage());
        }
        cache.evict(key);
    }
}
