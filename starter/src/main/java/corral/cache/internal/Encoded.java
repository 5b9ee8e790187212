package corral.cache.internal;

import corral.cache.Codec;
import org.jspecify.annotations.Nullable;

/**
 * A value as bytes, so that later changes to the object do not reach it, and its size is known.
 *
 * @param bytes null for a null value
 */
@SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
public record Encoded(byte @Nullable [] bytes) {

    public int size() {
        return bytes == null ? 0 : bytes.length;
    }

    public <V> @Nullable V decode(Codec<V> codec) {
        return bytes == null ? null : codec.decode(bytes);
    }
}
