package corral.cache.spring.annotation;

import corral.cache.internal.DelayedWrites;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The writes that a transaction or an async call has asked for, and that are to be made when it ends. */
final class PendingWrites {

    /** Past this, a put is kept only as an eviction. */
    private static final long MAX_VALUE_BYTES = 4 << 20;

    /** Past this, which is about 10,000 short keys, the cache that has the most of them is cleared instead. */
    private static final long MAX_KEY_BYTES = 2 << 20;

    private static final int BYTES_PER_KEY = 200;

    private static final class OfOneCache {
        /** By the key's text, because a write reaches all of that text's variants. */
        final Map<String, Write> byKey = new LinkedHashMap<>();

        /** Made before the others. */
        @Nullable
        Write clear;

        long keyBytes;
        long valueBytes;
    }

    private final Map<Engine<?>, OfOneCache> caches = new LinkedHashMap<>();

    void add(Write write) {
        if (write.clears()) {
            clear(write);
        }
        if (write.key() == null || (write.clears() && write.put() == null)) {
            return;
        }
        OfOneCache cache = caches.computeIfAbsent(write.cache(), absent -> new OfOneCache());
        String key = write.key().text();
        Write kept = total(all -> all.valueBytes) < MAX_VALUE_BYTES ? write : write.asEviction();
        Write replaced = cache.byKey.put(key, kept);
        cache.valueBytes += kept.valueBytes() - (replaced == null ? 0 : replaced.valueBytes());
        cache.keyBytes += replaced == null ? BYTES_PER_KEY + key.length() : 0;
        if (total(all -> all.keyBytes) > MAX_KEY_BYTES) {
            OfOneCache largest = Collections.max(caches.values(), Comparator.comparingLong(each -> each.keyBytes));
            clear(largest.byKey.values().iterator().next());
        }
    }

    boolean isEmpty() {
        return caches.isEmpty();
    }

    boolean covers(Engine<?> cache, Key key) {
        OfOneCache written = caches.get(cache);
        return written != null && (written.clear != null || written.byKey.containsKey(key.text()));
    }

    /** The value that is waiting to be put under the key, unless someone else has since evicted that key. */
    @Nullable
    Encoded find(Engine<?> cache, Key key) {
        OfOneCache written = caches.get(cache);
        Write write = written == null ? null : written.byKey.get(key.text());
        Write.Put put = write != null && key.equals(write.key()) ? write.put() : null;
        return put != null && cache.delayedWrites().isUnchangedSince(key, put.madeAt()) ? put.value() : null;
    }

    /** Turns each put into an eviction, because its value has been rolled back or its age is not known. */
    void forgetValues() {
        for (OfOneCache cache : caches.values()) {
            cache.byKey.replaceAll((key, write) -> write.asEviction());
            cache.valueBytes = 0;
        }
    }

    /** @param asOf when the writer began; a put only evicts if anyone else has invalidated its key since then */
    SentWrites send(@Nullable Duration asOf) {
        SentWrites sent = new SentWrites();
        caches.forEach((engine, cache) -> {
            long afterOwnClear = DelayedWrites.NO_OWN_CLEAR;
            if (cache.clear != null) {
                DelayedWrites.Cleared cleared = engine.delayedWrites().clear(asOf);
                afterOwnClear = cleared.stamp();
                sent.add(cache.clear, cleared.done());
            }
            for (Write write : cache.byKey.values()) {
                if (cache.clear == null || write.put() != null) {
                    sent.add(write, write.sendToKey(asOf, afterOwnClear));
                }
            }
        });
        return sent;
    }

    /** @param cause is the one that the host hears of, if Redis does not record the clear */
    private void clear(Write cause) {
        OfOneCache cleared = new OfOneCache();
        cleared.clear = cause.asEviction();
        caches.put(cause.cache(), cleared);
    }

    private long total(ToLongFunction<OfOneCache> bytes) {
        return caches.values().stream().mapToLong(bytes).sum();
    }
}
