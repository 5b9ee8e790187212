package corral.cache;

import java.time.Duration;

/** How long past freshness a value may be served. As in RFC 5861, both windows open at expiry. */
public record Staleness(Duration whileRevalidating, Duration ifError) {

    public static final Staleness NONE = new Staleness(Duration.ZERO, Duration.ZERO);

    public Duration longest() {
        return whileRevalidating.compareTo(ifError) > 0 ? whileRevalidating : ifError;
    }
}
