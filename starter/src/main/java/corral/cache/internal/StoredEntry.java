package corral.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One load's result, as the fleet shares it.
 *
 * @param bytes the encoded value, or null if the loader returned null
 * @param stamp a reading of the store's clock in microseconds, taken before the load started
 * @param freshFor the age at which it turns stale
 * @param cost how long the load took
 */
@SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
public record StoredEntry(byte @Nullable [] bytes, long stamp, Duration freshFor, Duration cost) {}
