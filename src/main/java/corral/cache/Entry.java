package corral.cache;

import java.time.Duration;

/**
 * A result as this instance holds it.
 *
 * @param bornAt when its query started, on this instance's monotonic clock; it may err early, never late
 */
public record Entry(StoredEntry stored, Duration bornAt) {

    public Duration freshFor() {
        return stored.freshFor();
    }

    public Duration cost() {
        return stored.cost();
    }

    public boolean isNegative() {
        return stored.value() == null;
    }
}
