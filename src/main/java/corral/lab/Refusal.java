package corral.lab;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.ErrorResponseException;
import org.springframework.web.client.RestClientResponseException;

/** Why the lab will not do what it was asked. Spring sends it as a problem detail. */
final class Refusal extends ErrorResponseException {

    private final String reason;

    Refusal(HttpStatus status, String reason) {
        super(status, ProblemDetail.forStatusAndDetail(status, reason), null);
        this.reason = reason;
    }

    /** The detail of the problem that the service answered with. */
    static String reasonIn(RestClientResponseException answer) {
        Map<?, ?> problem = answer.getResponseBodyAs(Map.class);
        Object detail = problem == null ? null : problem.get("detail");
        return detail == null ? "The service answered " + answer.getStatusCode().value() : detail.toString();
    }

    @Override
    public String getMessage() {
        return reason;
    }
}
