package corral.cache;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * There is nothing to serve. The message is fit to show to a client; the cause is not. A loader may throw one to
 * say that its source is down, so that the failure counts towards the breaker and earns a stale answer.
 */
public class UnavailableException extends RuntimeException {

    public enum Reason {
        BUSY("Too many queries are running or waiting"),
        BREAKER_OPEN("The database has been failing and is being left to recover"),
        FAILED("The database could not answer"),
        FAILED_ELSEWHERE("The database could not answer another instance"),
        TIMED_OUT("The query did not finish in time");

        private final String message;

        Reason(String message) {
            this.message = message;
        }
    }

    private final Reason reason;
    private final Duration retryAfter;

    public UnavailableException(Reason reason) {
        this(reason, null);
    }

    public UnavailableException(Reason reason, @Nullable Throwable cause) {
        this(reason, Duration.ofSeconds(1), cause);
    }

    public UnavailableException(Reason reason, Duration retryAfter, @Nullable Throwable cause) {
        // No stack trace: an outage throws one of these per request.
        super(reason.message, cause, false, false);
        this.reason = reason;
        this.retryAfter = retryAfter;
    }

    public Reason reason() {
        return reason;
    }

    public Duration retryAfter() {
        return retryAfter;
    }
}
