package corral.lab.load;

import java.time.Duration;

/**
 * What became of one request.
 *
 * @param dueNanos when it should have been sent, on the {@link System#nanoTime()} scale
 * @param latency from that due time to the last byte or the failure
 * @param status the HTTP status, {@link #NO_ANSWER} or {@link #NOT_SENT}
 * @param cacheStatus the Cache-Status header, empty if there was none
 * @param age the Age header, which counts whole seconds; zero if there was none
 */
public record Response(
        String path, long dueNanos, Duration latency, int status, String cacheStatus, Duration age, String body) {

    /** The connection failed or closed, or the request timed out. */
    public static final int NO_ANSWER = 0;

    /** Too many requests were already in flight, or the generator got to this one after its deadline. */
    public static final int NOT_SENT = -1;

    static Response failed(String path, long dueNanos, int status) {
        return new Response(
                path, dueNanos, Duration.ofNanos(System.nanoTime() - dueNanos), status, "", Duration.ZERO, "");
    }

    public boolean ok() {
        return status >= 200 && status < 400;
    }

    /** Whether the cache says that it held this request for a query, its own or another's (RFC 9211). */
    public boolean waited() {
        return cacheStatus.contains("fwd=");
    }
}
