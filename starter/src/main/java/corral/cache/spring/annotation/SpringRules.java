package corral.cache.spring.annotation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import corral.cache.codec.Keys;
import corral.cache.internal.Lifetime;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.cache.CacheKeyPrefix;
import org.springframework.data.redis.cache.FixedDurationTtlFunction;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.cache.RedisCacheWriter.TtlFunction;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.util.ByteUtils;

/**
 * What Spring's Redis cache would decide for one cache: a key's text and prefix, the serializer and a value's TTL. It is
 * a RedisCache only to get at Spring's own code for the text, and never talks to Redis.
 */
final class SpringRules extends RedisCache {

    private final RedisCacheConfiguration configuration;
    private final boolean computesPrefix;
    private final boolean serializesKeys;

    SpringRules(String name, RedisCacheWriter writer, RedisCacheConfiguration configuration) {
        super(name, writer, configuration);
        this.configuration = configuration;
        // Spring's own functions are lambdas of that interface, and give the same prefix on every call.
        this.computesPrefix = configuration.usePrefix()
                && !configuration.getKeyPrefix().getClass().getName().startsWith(CacheKeyPrefix.class.getName() + "$");
        this.serializesKeys = !isWrittenBy(configuration.getKeySerializationPair(), RedisSerializer.string());
    }

    Keys keys() {
        return new Keys(key -> String.valueOf(convertKey(key)), getConversionService());
    }

    /** What the host puts before the cache's name in every key, such as the name of an environment. */
    String fixedPrefix() {
        String prefix = configuration.usePrefix() && !computesPrefix ? configuration.getKeyPrefixFor(getName()) : "";
        return prefix.substring(0, Math.max(0, prefix.length() - usualPrefix().length()));
    }

    /**
     * What the host's own code puts before a key now, which may name the tenant of this thread. That code is a prefix
     * function or a key serializer. Empty if it has neither.
     */
    String computedPrefix() {
        String prefix = computesPrefix ? configuration.getKeyPrefixFor(getName()) : "";
        prefix = prefix.isEmpty() || prefix.equals(usualPrefix()) ? "" : prefix;
        return serializesKeys ? new String(serializeCacheKey(prefix + ":"), ISO_8859_1) : prefix;
    }

    /** Null if it is plain Java serialization. Corral's codec stores all that that does, and reads only allowed classes. */
    @Nullable
    SerializationPair<Object> ownSerializer() {
        SerializationPair<Object> pair = configuration.getValueSerializationPair();
        return isWrittenBy(pair, RedisSerializer.java()) ? null : pair;
    }

    /** One class of serializer can be set up to write in several ways, so the two are also given the same text to write. */
    private static boolean isWrittenBy(SerializationPair<? super String> pair, RedisSerializer<? super String> usual) {
        DirectFieldAccessor writer = new DirectFieldAccessor(pair.getWriter());
        Object serializer = writer.isReadableProperty("serializer") ? writer.getPropertyValue("serializer") : null;
        return serializer != null
                && serializer.getClass() == usual.getClass()
                && Arrays.equals(ByteUtils.getBytes(pair.write("sample")), usual.serialize("sample"));
    }

    /** Null if it has none, or a function gives each value its own. */
    @Nullable
    Duration fixedTtl() {
        return configuration.getTtlFunction() instanceof FixedDurationTtlFunction fixed && isLimit(fixed.duration())
                ? fixed.duration()
                : null;
    }

    /**
     * What the host's function gives this value, and its time to idle. Where Spring would keep the value for ever, it gets
     * the cache's TTL.
     */
    Lifetime lifetimeOf(Object key, @Nullable Object value, Duration cacheTtl) {
        TtlFunction function = configuration.getTtlFunction();
        boolean idles = configuration.isTimeToIdleEnabled();
        if (function instanceof FixedDurationTtlFunction) {
            return idles ? new Lifetime(cacheTtl, cacheTtl, List.of()) : Lifetime.USUAL;
        }
        Duration ttl = function.getTimeToLive(key, value);
        // A read has no value yet to give the function.
        Duration idle = idles ? function.getTimeToLive(key, null) : null;
        return isLimit(idle)
                ? new Lifetime(isLimit(ttl) ? ttl : cacheTtl, idle, List.of())
                : new Lifetime(isLimit(ttl) ? ttl : null, null, List.of());
    }

    private String usualPrefix() {
        return CacheKeyPrefix.simple().compute(getName());
    }

    /** Spring reads a TTL of zero or less as none. */
    private static boolean isLimit(@Nullable Duration ttl) {
        return ttl != null && ttl.compareTo(Duration.ZERO) > 0;
    }
}
