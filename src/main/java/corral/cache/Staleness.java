package corral.cache;

import com.google.common.collect.Comparators;
import java.time.Duration;

/** How long past freshness a value may be served. As in RFC 5861, both windows open at expiry. */
public record Staleness(Duration whileRevalidating, Duration ifError) {

    public static final Staleness NONE = new Staleness(Duration.ZERO, Duration.ZERO);

    Duration longest() {
        return Comparators.max(whileRevalidating, ifError);
    }
}
