package corral.cache;

import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Turns a cache's values into the bytes that Redis holds, and back. It is never given null. */
public interface Codec<V> {

    /** If this throws, the value goes to its caller and is not cached, and the log gives the message once. */
    byte[] encode(V value);

    /** If this throws, the entry reads as a miss. */
    V decode(byte[] bytes);

    /** Whether all callers may be given this one object. Otherwise each caller gets a copy. */
    default boolean isImmutable(V value) {
        return false;
    }

    /**
     * How to give each caller a value like this one, which has just been decoded, without decoding it again. Null if there is
     * no way. The function is only ever given this value, by many threads at once, and must not change it.
     */
    default @Nullable UnaryOperator<V> copierOf(V value) {
        return isImmutable(value) ? UnaryOperator.identity() : null;
    }

    /** About how many bytes of heap a value takes that has a {@link #copierOf copier}. */
    default long weigh(V value, byte[] encoded) {
        return encoded.length;
    }
}
