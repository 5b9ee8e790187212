package corral.prices;

import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpStatus;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.RequestBodyAdviceAdapter;

/** The actuator drops fields that it does not know, so a misspelt setting would get a 200 and change nothing. */
@ControllerAdvice
class SettingNamesCheck extends RequestBodyAdviceAdapter {

    private static final List<String> NAMES = List.of("strategy", "ttl", "jitter", "guard");

    private final HttpServletRequest request;

    SettingNamesCheck(HttpServletRequest request) {
        this.request = request;
    }

    @Override
    public boolean supports(MethodParameter parameter, Type type, Class<? extends HttpMessageConverter<?>> converter) {
        return request.getRequestURI().matches(".*/pricecache/?");
    }

    @Override
    public Object afterBodyRead(
            Object body,
            HttpInputMessage message,
            MethodParameter parameter,
            Type type,
            Class<? extends HttpMessageConverter<?>> converter) {
        if (!(body instanceof Map<?, ?> settings)) {
            throw new HttpMessageNotReadableException("The body is JSON's null", message);
        }
        for (Object name : settings.keySet()) {
            if (!NAMES.contains(name.toString())) {
                throw new ResponseStatusException(
                        HttpStatus.BAD_REQUEST,
                        "'%s' is not a setting that can be switched. Use %s."
                                .formatted(name, String.join(", ", NAMES)));
            }
        }
        return body;
    }
}
