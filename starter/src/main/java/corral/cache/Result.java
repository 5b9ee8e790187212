package corral.cache;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A value, with enough about it to write truthful HTTP cache headers.
 *
 * @param age the time since its load started
 * @param freshFor the age at which it turns stale; zero if it was invalidated while the request waited for it
 * @param foundExpired whether the request found an expired entry, as opposed to none
 * @param waited whether the request waited for a load, whatever came of that
 */
public record Result<V>(
        @Nullable V value,
        Outcome outcome,
        Duration age,
        Duration freshFor,
        Staleness staleness,
        boolean foundExpired,
        boolean waited) {}
