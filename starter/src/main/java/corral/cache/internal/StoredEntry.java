package corral.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One value, as the fleet shares it. {@link Validity} explains the stamps.
 *
 * @param bytes the encoded value, or null if the loader returned null
 * @param stamp on the store's clock, in microseconds
 * @param dataStamp from when its writer or its transaction began, if that is earlier; otherwise {@link #SAME_AS_STAMP}
 * @param freshFor the age at which it turns stale
 * @param cost how long the load took
 */
@SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
public record StoredEntry(
        byte @Nullable [] bytes, long stamp, long dataStamp, Duration freshFor, Duration cost, Lifetime lifetime) {

    public static final long SAME_AS_STAMP = 0;
}
