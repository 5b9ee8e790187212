package corral.cache.spring.annotation;

import corral.cache.Codec;
import corral.cache.codec.Keys;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Alias;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import corral.cache.internal.Hit;
import corral.cache.internal.Key;
import corral.cache.internal.Lifetime;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.data.redis.cache.RedisCacheWriter;

/** One cache's engine, with what the annotations add to it: objects as keys, transactions, and the host's rules. */
final class NamedCache {

    final Engine<Object> engine;
    final Transactions transactions;
    final SpringRules rules;
    final ErrorHandling errors;
    final RedisCacheWriter writer;
    private final boolean cachesNulls;
    private final Keys keys;
    private final ObjectCodecs codecs;
    private final Codec<Object> codec;

    NamedCache(
            Engine<Object> engine,
            HostSettings.ForCache settings,
            ObjectCodecs codecs,
            Transactions transactions,
            ErrorHandling errors) {
        this.engine = engine;
        this.errors = errors;
        this.writer = new StatisticsOnlyWriter(engine);
        this.codecs = codecs;
        this.codec = engine.codec();
        this.transactions = transactions;
        this.rules = settings.rules();
        this.cachesNulls = settings.cachesNulls();
        this.keys = rules.keys();
    }

    String name() {
        return engine.name();
    }

    void warn(String format, @Nullable Object... arguments) {
        engine.warnings().once(format, arguments);
    }

    void allow(Type valueType) {
        codecs.allow(valueType);
    }

    /** Returns null, and counts it, for a key under which nothing can be cached. */
    Keys.@Nullable Name nameOf(String prefix, Object key) {
        try {
            Keys.Name named = keys.of(prefix, key);
            Class<?> part = named.partKnownByIdentity();
            if (part != null) {
                engine.warnings()
                        .oncePerCause(
                                "Cache '{}' has a key that holds a {}, which has no toString and equals only itself. Only calls"
                                        + " with that very object share a value. Leave it out of the key, or make it a record.",
                                name(),
                                part.getTypeName());
            }
            return named;
        } catch (IllegalArgumentException cannotBeAKey) {
            engine.uncached().key(cannotBeAKey);
            return null;
        }
    }

    /** The key as the engine knows it, under the prefix that the host gives this thread. */
    @Nullable
    Key keyOf(Object key) {
        return keyOf(rules.computedPrefix(), key);
    }

    /** Finds the key by its alias, or else works out its name and remembers the alias. Null if nothing can be cached under it. */
    @Nullable
    Key keyOf(String prefix, Object key) {
        Alias alias = isItsOwnText(prefix, key) ? null : keys.aliasOf(prefix, key);
        Key known = alias == null ? null : engine.keyOf(alias);
        Keys.Name named = known == null ? nameOf(prefix, key) : null;
        // Another thread may have changed the key object meanwhile.
        if (named != null && alias != null && alias.equals(keys.aliasOf(prefix, key))) {
            engine.remember(alias, named.key());
        }
        return named == null ? known : named.key();
    }

    /** A {@link #plainHit} that is found without spelling the key out. */
    @Nullable
    Hit<Object> quickHit(Object key) {
        String prefix = rules.computedPrefix();
        if (isItsOwnText(prefix, key)) {
            // A text that is too long has another name, and finds nothing here.
            return plainHit(new Key((String) key, ""));
        }
        // Only a key's text tells whether a write has reached it.
        Alias alias = transactions.haveWritten() ? null : keys.aliasOf(prefix, key);
        return alias == null ? null : engine.fetchIfPlainHit(alias);
    }

    private static boolean isItsOwnText(String prefix, Object key) {
        return prefix.isEmpty() && key instanceof String;
    }

    /** What evicts the key and all that equal it. If they cannot all be named, that is a clear. */
    Write evictionOf(Object key) {
        String prefix = rules.computedPrefix();
        Keys.Name named = nameOf(prefix, key);
        Class<?> part = named == null ? null : named.partThatPrintsUnreliably();
        if (part != null) {
            engine.warnings()
                    .oncePerCause(
                            "A write to cache '{}' clears it, because the key holds a {}, and equal ones may print differently."
                                    + " To reach one entry, make the key of ids, strings or records.",
                            name(),
                            part.getTypeName());
        }
        return Write.eviction(
                engine, named == null ? null : named.key(), named == null || part != null ? prefix : null);
    }

    /** A hit in this instance's memory, unless this thread's transaction has changed the key. It never blocks. */
    @Nullable
    Hit<Object> plainHit(Key key) {
        return transactions.hasChanged(engine, key) ? null : engine.fetchIfPlainHit(key);
    }

    /** Whether a cached value is one that the method can return. */
    boolean fits(ValueType type, @Nullable Object cached) {
        boolean fits = type.fits(cached);
        if (!fits && cached != null) {
            warn(
                    "Cache '{}' holds a value of another type than the {} that a method returns, and the method is run."
                            + " That is as it should be after a deploy. Otherwise give each method its own cache, or see"
                            + " that your serializer records the classes of values.",
                    name(),
                    type.type().getName());
        }
        return fits;
    }

    boolean accepts(@Nullable Object value) {
        return value != null || cachesNulls;
    }

    /** @param annotated what {@code @CacheEntry} gives the value. Its TTL comes before any of the host's configuration. */
    Lifetime lifetimeOf(Object key, @Nullable Object value, Lifetime annotated) {
        if (annotated.ttl() != null) {
            return annotated;
        }
        Lifetime configured = rules.lifetimeOf(key, value, engine.properties().ttl());
        if (value == null && engine.properties().negativeTtl() != null) {
            // Reads must not keep a null for longer than that.
            return new Lifetime(configured.ttl(), null, annotated.tags());
        }
        return annotated.tags().isEmpty()
                ? configured
                : new Lifetime(configured.ttl(), configured.idle(), annotated.tags());
    }

    boolean isImmutable(@Nullable Object value) {
        return value == null || codec.isImmutable(value);
    }

    /** Returns null if the value cannot be cached. */
    @Nullable
    Encoded encode(@Nullable Object value, Lifetime lifetime) {
        try {
            return engine.delayedWrites().encode(value, lifetime);
        } catch (RuntimeException cannotEncode) {
            engine.uncached().value(cannotEncode);
            return null;
        }
    }

    /** Returns null if the bytes no longer make a value. */
    @Nullable
    ValueWrapper decode(byte @Nullable [] bytes) {
        try {
            return new SimpleValueWrapper(bytes == null ? null : codec.decode(bytes));
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    /** For a value on its way to the engine, which refuses one that cannot be copied. */
    Object copyOrSame(Object value) {
        byte[] bytes = isImmutable(value) ? null : tryToEncode(value);
        ValueWrapper found = bytes == null ? null : decode(bytes);
        Object copy = found == null ? null : found.get();
        // The host's serializer may read a lone element back as a map, although it can read the whole list.
        return copy == null || (copy instanceof Map && !(value instanceof Map)) ? value : copy;
    }

    /**
     * Tells later whether the value is still as it is now. It matters only for entities: a flush gives them versions and
     * generated values, and saves whatever their caller has changed.
     */
    BooleanSupplier unchangedCheck(@Nullable Object value) {
        if (!Sessions.holdEntities() || isImmutable(value)) {
            return () -> true;
        }
        byte[] before = tryToEncode(Objects.requireNonNull(value));
        return () -> before != null && Arrays.equals(before, tryToEncode(value));
    }

    private byte @Nullable [] tryToEncode(Object value) {
        try {
            return codec.encode(value);
        } catch (RuntimeException reportedWhenItIsStored) {
            return null;
        }
    }
}
