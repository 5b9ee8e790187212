package corral.cache;

/** Turns a cache's values into the bytes that Redis holds, and back. It is never given null. */
public interface Codec<V> {

    /** If this throws, the value goes to its caller and is not cached, and the log gives the message once. */
    byte[] encode(V value);

    /** If this throws, the entry reads as a miss. */
    V decode(byte[] bytes);

    /** Whether all callers may be given this one object. Otherwise each caller gets a copy, decoded for it. */
    default boolean isImmutable(V value) {
        return false;
    }

    /** About how many bytes of heap an immutable value takes. */
    default long weigh(V value, byte[] encoded) {
        return encoded.length;
    }
}
