package corral.prices;

import corral.cache.Result;
import corral.cache.Staleness;

/** Puts a {@link Result} in HTTP's words. */
final class CacheHeaders {

    private CacheHeaders() {}

    /**
     * RFC 9111 and 5861. It gives the whole lifetime, because a downstream cache subtracts {@code Age} itself. It
     * states a {@code stale-while-revalidate} of 0 too, because Varnish otherwise allows itself 10 s.
     */
    static String cacheControl(Result<?> result) {
        if (wasInvalidated(result)) {
            return "no-store";
        }
        Staleness staleness = result.staleness();
        String header = "max-age=" + result.freshFor().toSeconds() + ", stale-while-revalidate="
                + staleness.whileRevalidating().toSeconds();
        return staleness.ifError().isZero()
                ? header
                : header + ", stale-if-error=" + staleness.ifError().toSeconds();
    }

    /** Rounded whichever way makes {@code max-age} minus {@code Age} no more than the freshness that is left. */
    static String age(Result<?> result) {
        return Long.toString(result.freshFor().toSeconds() - secondsLeft(result));
    }

    /**
     * nginx ignores {@code Age}, and obeys {@code X-Accel-Expires} instead. It keeps an answer to the end of the last
     * second, so it is given one less. On a 304 it ignores 0 and renews its copy, so that gets a time in 1970.
     */
    static String nginxExpiry(Result<?> result, boolean notModified) {
        long seconds = secondsLeft(result) - 1;
        if (seconds > 0) {
            return Long.toString(seconds);
        }
        return notModified ? "@1" : "0";
    }

    /** RFC 9211. */
    static String cacheStatus(Result<?> result) {
        long ttl = secondsLeft(result);
        String forwarded = result.foundExpired() ? "corral; fwd=stale" : "corral; fwd=uri-miss";
        return switch (result.outcome()) {
            case HIT, STALE -> "corral; hit; ttl=" + ttl;
            case MISS -> forwarded + "; stored";
            case UNSTORED, UNAVAILABLE -> forwarded;
            case COLLAPSED -> forwarded + "; collapsed";
            case STALE_ON_ERROR ->
                (result.waited() ? "corral; fwd=stale; fwd-status=503" : "corral; hit") + "; ttl=" + ttl
                        + "; detail=stale-if-error";
        };
    }

    /** Rounded down, so that any staleness at all is negative. */
    private static long secondsLeft(Result<?> result) {
        return result.freshFor().minus(result.age()).toSeconds();
    }

    private static boolean wasInvalidated(Result<?> result) {
        return result.freshFor().isZero();
    }
}
