package corral.cache;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the cache tells its caller: enough to write truthful HTTP cache headers.
 *
 * @param value null when the key does not exist
 * @param age the time since its query started
 * @param freshFor the age at which it turns stale
 * @param foundExpired whether the request found an expired entry, as opposed to none
 * @param joinedFlight whether it waited for this instance's flight, whatever came of that
 */
public record Answer(
        @Nullable Value value,
        Outcome outcome,
        Duration age,
        Duration freshFor,
        Staleness staleness,
        boolean foundExpired,
        boolean joinedFlight) {}
