package corral.cache.spring.annotation;

import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.Result;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import corral.cache.codec.Keys;
import corral.cache.codec.ObjectCodecs;
import corral.cache.codec.UnstableKeyException;
import corral.cache.internal.Engine;
import corral.cache.spring.Caches;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/** One cache's engine, with what the annotations add to it: objects as keys, transactions, and the host's rules. */
final class NamedCache {

    final Engine<Object> engine;
    final Scheduler scheduler;
    final Transactions transactions;
    final HostSettings.ForCache settings;
    final Workers workers;

    /** For each key that this instance is loading, the method that does it. */
    final Map<String, Object> loading = new ConcurrentHashMap<>();

    /** For each key that a caller with a database connection is loading here, the end of that call. */
    final Map<String, CompletableFuture<Boolean>> connectedLoads = new ConcurrentHashMap<>();

    final Notices notices = new Notices();
    private final ObjectCodecs codecs;
    private final Codec<Object> codec;

    NamedCache(
            String name,
            Caches caches,
            HostSettings.ForCache settings,
            ObjectCodecs codecs,
            Scheduler scheduler,
            Transactions transactions) {
        this.codecs = codecs;
        this.codec = codecs.forType(Object.class);
        this.engine = caches.cache(name, codec, settings.properties());
        this.scheduler = scheduler;
        this.transactions = transactions;
        this.settings = settings;
        this.workers = new Workers(engine, scheduler);
    }

    String name() {
        return engine.name();
    }

    void allow(Type valueType) {
        codecs.allow(valueType);
    }

    /** Returns null for a key that has no stable form. Nothing is cached under such a key. */
    @Nullable
    String textOf(Object key) {
        Object whole = settings.withPrefix(key);
        try {
            return Keys.encode(whole);
        } catch (UnstableKeyException unstable) {
            notices.once(
                    "Cache '{}' keeps nothing under this key, and a write to it clears the cache. {}",
                    name(),
                    unstable.getMessage());
            return null;
        }
    }

    /** A hit in this instance's memory, unless this thread's transaction has changed the key. It never blocks. */
    @Nullable
    Result<Object> plainHit(String key) {
        return transactions.hasChanged(this, key) ? null : engine.fetchIfPlainHit(key);
    }

    boolean accepts(Object key, @Nullable Object value) {
        if (settings.wantsShorterLife(key, value, engine.properties().ttl())) {
            notices.once(
                    "Cache '{}' does not keep values to which the TtlFunction gives less than its own ttl of {}. Set"
                            + " corral.caches.<name>.ttl to the shortest that the function gives.",
                    name(),
                    engine.properties().ttl());
            return false;
        }
        return value != null || settings.cachesNulls();
    }

    /** Returns null if the value cannot make the trip through Redis. */
    @Nullable
    ValueWrapper copyOf(@Nullable Object value) {
        try {
            return new SimpleValueWrapper(
                    value == null || codec.isImmutable(value) ? value : codec.decode(codec.encode(value)));
        } catch (RuntimeException cannotEncode) {
            warnNotKept(cannotEncode);
            return null;
        }
    }

    /**
     * Tells later whether the value is still as it is now. It matters only for entities: a flush gives them versions and
     * generated values, and saves whatever their caller has changed.
     */
    BooleanSupplier watch(@Nullable Object value) {
        if (value == null || !Sessions.holdEntities() || codec.isImmutable(value)) {
            return () -> true;
        }
        byte[] before = bytesOf(value);
        return () -> before != null && Arrays.equals(before, bytesOf(value));
    }

    /** For a value on its way to the engine, which refuses one that cannot be copied. */
    Object copyOrSame(Object value) {
        ValueWrapper copy = copyOf(value);
        return copy == null ? value : Objects.requireNonNull(copy.get());
    }

    /**
     * @param value null to evict
     * @param asOf when the writer began, if that is known; if another has written since, a put only evicts
     */
    void writeNow(String key, @Nullable ValueWrapper value, @Nullable Duration asOf) {
        if (value == null) {
            engine.evict(key);
            return;
        }
        try {
            engine.put(key, value.get(), asOf);
        } catch (IllegalArgumentException evictedInstead) {
            warnNotKept(evictedInstead);
        }
    }

    /** Goes by the shorter of the two TTLs, so that it holds for a null too. */
    boolean isWithinTtl(Duration loadedAt) {
        CacheProperties properties = engine.properties();
        Duration ttl = Collections.min(
                List.of(properties.ttl(), Objects.requireNonNullElse(properties.negativeTtl(), properties.ttl())));
        return scheduler.now().minus(loadedAt).compareTo(ttl) < 0;
    }

    /** Waits on a worker for a method that runs elsewhere. Past the deadline, its result is for its caller alone. */
    Loaded await(CompletableFuture<Loaded> result) {
        try {
            if (!scheduler.await(result, engine.properties().queryTimeout())) {
                return Loaded.WITHHELD;
            }
        } catch (UnavailableException interrupted) {
            return Loaded.WITHHELD;
        }
        return Futures.join(result);
    }

    private byte @Nullable [] bytesOf(Object value) {
        try {
            return codec.encode(value);
        } catch (RuntimeException cannotEncode) {
            return null;
        }
    }

    private void warnNotKept(RuntimeException cause) {
        notices.once("Cache '{}' does not keep a value. {}", name(), cause.getMessage());
    }
}
