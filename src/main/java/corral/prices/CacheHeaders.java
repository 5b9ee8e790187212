package corral.prices;

import corral.cache.Answer;
import corral.cache.Staleness;

/** Puts an {@link Answer} in HTTP's words. */
final class CacheHeaders {

    private CacheHeaders() {}

    /** RFC 9111 and 5861. It gives the whole lifetime, because a downstream cache subtracts {@code Age} itself. */
    static String cacheControl(Answer answer) {
        StringBuilder header = new StringBuilder(64)
                .append("max-age=")
                .append(answer.freshFor().toSeconds());
        Staleness staleness = answer.staleness();
        if (!staleness.whileRevalidating().isZero()) {
            header.append(", stale-while-revalidate=")
                    .append(staleness.whileRevalidating().toSeconds());
        }
        if (!staleness.ifError().isZero()) {
            header.append(", stale-if-error=").append(staleness.ifError().toSeconds());
        }
        return header.toString();
    }

    /** RFC 9211. */
    static String cacheStatus(Answer answer) {
        // Rounded down, so that any staleness at all is negative.
        long ttl = answer.freshFor().minus(answer.age()).toSeconds();
        String forwarded = answer.foundExpired() ? "corral; fwd=stale" : "corral; fwd=uri-miss";
        return switch (answer.outcome()) {
            case HIT, STALE -> "corral; hit; ttl=" + ttl;
            case MISS -> forwarded + "; stored";
            case UNSTORED, UNAVAILABLE -> forwarded;
            case COLLAPSED -> forwarded + "; collapsed";
            case STALE_ON_ERROR ->
                (answer.joinedFlight() ? "corral; fwd=stale; fwd-status=503" : "corral; hit") + "; ttl=" + ttl
                        + "; detail=stale-if-error";
        };
    }
}
