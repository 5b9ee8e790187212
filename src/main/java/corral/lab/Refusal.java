package corral.lab;

import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.ErrorResponseException;

/** Why the lab will not do what it was asked. Spring sends it as a problem detail. */
final class Refusal extends ErrorResponseException {

    private final String reason;

    Refusal(HttpStatus status, String reason) {
        super(status, ProblemDetail.forStatusAndDetail(status, reason), null);
        this.reason = reason;
    }

    @Override
    public String getMessage() {
        return reason;
    }
}
