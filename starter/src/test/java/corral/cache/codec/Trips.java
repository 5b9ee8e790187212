package corral.cache.codec;

import corral.cache.Codec;
import java.util.List;

/** Sends values from one instance's codec to another's. */
final class Trips {

    static final Codec<Object> HERE = newCodec();
    static final Codec<Object> THERE = newCodec();

    private Trips() {}

    static Codec<Object> newCodec() {
        return new ObjectCodecs(Trips.class.getClassLoader(), List.of("corral.cache.codec")).forType(Object.class);
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T value) {
        return (T) THERE.decode(HERE.encode(value));
    }
}
