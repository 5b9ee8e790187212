package corral.cache.spring.annotation;

import corral.cache.internal.DelayedWrites;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import corral.cache.internal.Prefixes;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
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

        /** By their prefix. They are made before the others. */
        final NavigableMap<String, Write> clears = new TreeMap<>();

        long keyBytes;
        long valueBytes;

        void add(String text, Write write) {
            Write replaced = byKey.put(text, write);
            valueBytes += write.valueBytes() - (replaced == null ? 0 : replaced.valueBytes());
            keyBytes += replaced == null ? BYTES_PER_KEY + text.length() : 0;
        }

        void clear(String prefix, Write clear) {
            keyBytes += clears.put(prefix, clear) == null ? BYTES_PER_KEY + prefix.length() : 0;
            for (String text : byKey.keySet().stream()
                    .filter(text -> text.startsWith(prefix))
                    .toList()) {
                keyBytes -= BYTES_PER_KEY + text.length();
                valueBytes -= Objects.requireNonNull(byKey.remove(text)).valueBytes();
            }
        }

        /** A clear does not cover a put that came after it. */
        boolean needsEviction(Key key) {
            return !isCleared(key) || byKey.containsKey(key.text());
        }

        boolean isCleared(Key key) {
            return !clears.isEmpty() && !Prefixes.matching(clears, key.text()).isEmpty();
        }
    }

    private final Map<Engine<?>, OfOneCache> caches = new LinkedHashMap<>();

    private boolean evictsTags;

    void add(Write write) {
        evictsTags |= write.isOfTag();
        OfOneCache cache = caches.computeIfAbsent(write.cache(), absent -> new OfOneCache());
        if (write.clears() != null) {
            cache.clear(write.clears(), write.asEviction());
        }
        if (write.key() != null && (write.put() != null || cache.needsEviction(write.key()))) {
            cache.add(write.key().text(), total(all -> all.valueBytes) < MAX_VALUE_BYTES ? write : write.asEviction());
        }
        if (total(all -> all.keyBytes) > MAX_KEY_BYTES) {
            OfOneCache largest = Collections.max(caches.values(), Comparator.comparingLong(each -> each.keyBytes));
            // The host hears of this one, if Redis does not record what takes the place of them all.
            Write any = (largest.byKey.isEmpty() ? largest.clears : largest.byKey)
                    .values()
                    .iterator()
                    .next();
            caches.remove(any.cache());
            add(any.widened());
        }
    }

    boolean isEmpty() {
        return caches.isEmpty();
    }

    /** A key's tags are not known without its entry, so the eviction of a tag covers every key. */
    boolean covers(Engine<?> cache, Key key) {
        OfOneCache written = caches.get(cache);
        return evictsTags || (written != null && (written.isCleared(key) || written.byKey.containsKey(key.text())));
    }

    /** The value that is waiting to be put under the key, unless someone else has since evicted that key. */
    @Nullable
    Encoded find(Engine<?> cache, Key key) {
        OfOneCache written = caches.get(cache);
        Write write = written == null ? null : written.byKey.get(key.text());
        Write.Put put = write != null && key.equals(write.key()) ? write.put() : null;
        boolean current = put != null
                && (!evictsTags || put.value().lifetime().tags().isEmpty())
                && cache.delayedWrites().isStillCurrent(key, put.value(), put.madeAt());
        return put != null && current ? put.value() : null;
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
            boolean hasPuts = cache.byKey.values().stream().anyMatch(write -> write.put() != null);
            for (Map.Entry<String, Write> clear : cache.clears.entrySet()) {
                if (hasPuts) {
                    DelayedWrites.Cleared cleared = engine.delayedWrites().clearBeforePut(clear.getKey(), asOf);
                    afterOwnClear = cleared.stamp();
                    sent.add(clear.getValue(), cleared.done());
                } else {
                    sent.add(clear.getValue(), engine.delayedWrites().clear(clear.getKey()));
                }
            }
            for (Write write : cache.byKey.values()) {
                sent.add(write, write.sendToKey(asOf, afterOwnClear));
            }
        });
        return sent;
    }

    private long total(ToLongFunction<OfOneCache> bytes) {
        return caches.values().stream().mapToLong(bytes).sum();
    }
}
