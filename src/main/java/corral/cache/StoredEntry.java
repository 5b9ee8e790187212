package corral.cache;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One query's result, as the fleet shares it.
 *
 * @param value null in a negative entry, which says that the key does not exist
 * @param stamp a reading of the store's clock, taken before the query started
 * @param freshFor the age at which it turns stale
 * @param cost how long the query took, not counting its wait at the limiter
 */
public record StoredEntry(@Nullable Value value, Instant stamp, Duration freshFor, Duration cost) {}
