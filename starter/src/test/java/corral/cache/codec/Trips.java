package corral.cache.codec;

import corral.cache.Codec;
import corral.cache.internal.Key;
import java.util.List;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.format.support.DefaultFormattingConversionService;

/** Sends values from one instance's codec to another's. */
final class Trips {

    static final Codec<Object> HERE = newCodec();
    static final Codec<Object> THERE = newCodec();

    private static final DefaultFormattingConversionService SPRING = (DefaultFormattingConversionService)
            RedisCacheConfiguration.defaultCacheConfig().getConversionService();

    static final Keys KEYS = new Keys(new Printer()::print, SPRING);

    private static final class Printer extends RedisCache {
        Printer() {
            super(
                    "any",
                    RedisCacheWriter.nonLockingRedisCacheWriter(new LettuceConnectionFactory()),
                    RedisCacheConfiguration.defaultCacheConfig());
        }

        String print(Object key) {
            return String.valueOf(convertKey(key));
        }
    }

    private Trips() {}

    static Key keyOf(Object key) {
        return KEYS.of("", key).key();
    }

    static boolean clears(Object key) {
        return KEYS.of("", key).partThatPrintsUnreliably() != null;
    }

    static Codec<Object> newCodec() {
        return new ObjectCodecs(Trips.class.getClassLoader(), List.of("corral.cache.codec")).forType(Object.class);
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T value) {
        return (T) THERE.decode(HERE.encode(value));
    }
}
