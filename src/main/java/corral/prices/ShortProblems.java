package corral.prices;

import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;

/** Keeps an error from repeating a long value. Spring's own problems quote the path, the method and headers. */
@ControllerAdvice
class ShortProblems implements ResponseBodyAdvice<Object> {

    /** A detail's start names the cause and its end the cure, so its middle goes. */
    private static final int KEPT_AT_EACH_END = 120;

    private static final int LONGEST = 2 * KEPT_AT_EACH_END;

    @Override
    public boolean supports(MethodParameter returned, Class<? extends HttpMessageConverter<?>> converter) {
        return true;
    }

    @Override
    public @Nullable Object beforeBodyWrite(
            @Nullable Object body,
            MethodParameter returned,
            MediaType type,
            Class<? extends HttpMessageConverter<?>> converter,
            ServerHttpRequest request,
            ServerHttpResponse response) {
        if (body instanceof ProblemDetail problem) {
            String detail = problem.getDetail();
            if (detail != null && detail.length() > LONGEST) {
                problem.setDetail(detail.substring(0, KEPT_AT_EACH_END) + "..."
                        + detail.substring(detail.length() - KEPT_AT_EACH_END));
            }
            if (String.valueOf(problem.getInstance()).length() > LONGEST) {
                problem.setInstance(null);
            }
        }
        return body;
    }
}
