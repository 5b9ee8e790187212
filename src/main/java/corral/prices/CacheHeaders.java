package corral.prices;

import corral.cache.Answer;
import corral.cache.Staleness;

/** Puts an {@link Answer} in HTTP's words. */
final class CacheHeaders {

    private CacheHeaders() {}

    /**
     * RFC 9111 and 5861. It gives the whole lifetime, because a downstream cache subtracts {@code Age} itself. It
     * states a {@code stale-while-revalidate} of 0 too, because Varnish otherwise allows itself 10 s.
     */
    static String cacheControl(Answer answer) {
        if (wasInvalidated(answer)) {
            return "no-store";
        }
        Staleness staleness = answer.staleness();
        String header = "max-age=" + answer.freshFor().toSeconds() + ", stale-while-revalidate="
                + staleness.whileRevalidating().toSeconds();
        return staleness.ifError().isZero()
                ? header
                : header + ", stale-if-error=" + staleness.ifError().toSeconds();
    }

    /** Rounded whichever way makes {@code max-age} minus {@code Age} no more than the freshness that is left. */
    static String age(Answer answer) {
        return Long.toString(answer.freshFor().toSeconds() - secondsLeft(answer));
    }

    /**
     * nginx ignores {@code Age}, and obeys {@code X-Accel-Expires} instead. It keeps an answer to the end of the last
     * second, so it is given one less. On a 304 it ignores 0 and renews its copy, so that gets a time in 1970.
     */
    static String nginxExpiry(Answer answer, boolean notModified) {
        long seconds = secondsLeft(answer) - 1;
        if (seconds > 0) {
            return Long.toString(seconds);
        }
        return notModified ? "@1" : "0";
    }

    /** RFC 9211. */
    static String cacheStatus(Answer answer) {
        long ttl = secondsLeft(answer);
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

    /** Rounded down, so that any staleness at all is negative. */
    private static long secondsLeft(Answer answer) {
        return answer.freshFor().minus(answer.age()).toSeconds();
    }

    private static boolean wasInvalidated(Answer answer) {
        return answer.freshFor().isZero();
    }
}
