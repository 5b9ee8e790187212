package corral.cache.spring.annotation;

import corral.cache.Codec;
import corral.cache.Result;
import corral.cache.codec.Keys;
import corral.cache.codec.ObjectCodecs;
import corral.cache.codec.UnstableKeyException;
import corral.cache.internal.Encoded;
import corral.cache.internal.Engine;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** One cache's engine, with what the annotations add to it: objects as keys, transactions, and the host's rules. */
final class NamedCache {

    final Engine<Object> engine;
    final Transactions transactions;
    final HostSettings.ForCache settings;
    private final ObjectCodecs codecs;
    private final Codec<Object> codec;

    NamedCache(Engine<Object> engine, HostSettings.ForCache settings, ObjectCodecs codecs, Transactions transactions) {
        this.engine = engine;
        this.codecs = codecs;
        this.codec = engine.codec();
        this.transactions = transactions;
        this.settings = settings;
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

    /** Returns null for a key that has no stable form. Nothing is cached under such a key. */
    @Nullable
    String textOf(Object key) {
        return textOf(settings.prefix(), key);
    }

    @Nullable
    String textOf(@Nullable String prefix, Object key) {
        try {
            return Keys.encode(prefix == null ? key : List.of(prefix, key));
        } catch (UnstableKeyException unstable) {
            warn(
                    "Cache '{}' keeps nothing under this key, and a write to it clears the cache. {}",
                    name(),
                    unstable.getMessage());
            return null;
        }
    }

    /** A hit in this instance's memory, unless this thread's transaction has changed the key. It never blocks. */
    @Nullable
    Result<Object> plainHit(String key) {
        return transactions.hasChanged(engine, key) ? null : engine.fetchIfPlainHit(key);
    }

    boolean accepts(Object key, @Nullable Object value) {
        if (settings.wantsShorterLife(key, value, engine.properties().ttl())) {
            warn(
                    "Cache '{}' does not keep values to which the TtlFunction gives less than its own ttl of {}. Set"
                            + " corral.caches.<name>.ttl to the shortest that the function gives.",
                    name(),
                    engine.properties().ttl());
            return false;
        }
        return value != null || settings.cachesNulls();
    }

    boolean isImmutable(@Nullable Object value) {
        return value == null || codec.isImmutable(value);
    }

    /** Returns null if the value cannot be cached. */
    @Nullable
    Encoded encode(@Nullable Object value) {
        try {
            return engine.delayedWrites().encode(value);
        } catch (RuntimeException cannotEncode) {
            warn("Cache '{}' does not keep a value. {}", name(), cannotEncode.getMessage());
            return null;
        }
    }

    /** Returns null if the bytes no longer make a value. */
    @Nullable
    ValueWrapper decode(Encoded value) {
        try {
            return new SimpleValueWrapper(value.decode(codec));
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    /** For a value on its way to the engine, which refuses one that cannot be copied. */
    Object copyOrSame(Object value) {
        Encoded encoded = isImmutable(value) ? null : encode(value);
        ValueWrapper copy = encoded == null ? null : decode(encoded);
        return copy == null ? value : Objects.requireNonNull(copy.get());
    }

    /**
     * Tells later whether the value is still as it is now. It matters only for entities: a flush gives them versions and
     * generated values, and saves whatever their caller has changed.
     */
    BooleanSupplier unchangedCheck(@Nullable Object value) {
        if (!Sessions.holdEntities() || isImmutable(value)) {
            return () -> true;
        }
        Encoded before = encode(value);
        return () -> {
            Encoded now = encode(value);
            return before != null && now != null && Arrays.equals(before.bytes(), now.bytes());
        };
    }
}
