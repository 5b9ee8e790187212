package corral.web;

import java.io.IOException;
import java.io.Writer;
import java.util.Map;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import tools.jackson.databind.json.JsonMapper;

/** Problem details for the errors that Spring MVC never sees, such as a path with %2F, which Tomcat refuses. */
public final class ProblemValve extends ErrorReportValve {

    @Override
    protected void report(Request request, Response response, @Nullable Throwable cause) {
        HttpStatus status = HttpStatus.resolve(response.getStatus());
        if (status == null || !status.isError() || !response.setErrorReported()) {
            return;
        }
        String detail =
                switch (status) {
                    case BAD_REQUEST ->
                        "The request is malformed, over 8 KB, or has a character that no path may hold.";
                    case CONTENT_TOO_LARGE -> "A body may have at most " + BodyLimitFilter.MAX_KILOBYTES + " KB.";
                    case REQUEST_TIMEOUT -> "A body must arrive within " + BodyLimitFilter.TIMEOUT.toSeconds() + " s.";
                    default -> status.getReasonPhrase() + ".";
                };
        Map<String, Object> problem =
                Map.of("title", status.getReasonPhrase(), "status", status.value(), "detail", detail);
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.setHeader(HttpHeaders.CACHE_CONTROL, "no-store");
        try {
            Writer body = response.getReporter();
            if (body != null) {
                body.write(JsonMapper.shared().writeValueAsString(problem));
                response.finishResponse();
            }
        } catch (IOException clientLeft) {
            // There is nobody to tell.
        }
    }
}
