package corral.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A value as bytes, so that later changes to the object do not reach it, and its size is known.
 *
 * @param bytes null for a null value
 * @param madeAt the time from which its own TTL counts, on this instance's clock
 */
@SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
public record Encoded(byte @Nullable [] bytes, Lifetime lifetime, Duration madeAt) {

    public int size() {
        return bytes == null ? 0 : bytes.length;
    }

    boolean hasExpired(Duration now) {
        return lifetime.isOverAfter(now.minus(madeAt));
    }
}
