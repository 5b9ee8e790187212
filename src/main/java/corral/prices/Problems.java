package corral.prices;

import corral.cache.InvalidSettingException;
import corral.cache.UnavailableException;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.HttpMediaTypeNotSupportedException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.servlet.NoHandlerFoundException;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;

/** Turns errors on both ports into RFC 9457 problem details that name the cause and nothing internal. */
@RestControllerAdvice
class Problems extends ResponseEntityExceptionHandler {

    @ExceptionHandler
    ResponseEntity<Object> unavailable(UnavailableException e) {
        HttpHeaders headers = new HttpHeaders();
        long seconds = Math.max(1, e.retryAfter().plusMillis(999).toSeconds());
        headers.set(HttpHeaders.RETRY_AFTER, Long.toString(seconds));
        return problem(
                HttpStatus.SERVICE_UNAVAILABLE, e.getMessage() + ", and the cache cannot answer alone.", headers);
    }

    @ExceptionHandler
    ResponseEntity<Object> invalidSetting(InvalidSettingException e) {
        return problem(HttpStatus.BAD_REQUEST, e.getMessage(), HttpHeaders.EMPTY);
    }

    @ExceptionHandler(InvalidParameterException.class)
    ResponseEntity<Object> malformedQuery() {
        return problem(HttpStatus.BAD_REQUEST, "The query string is malformed.", HttpHeaders.EMPTY);
    }

    @Override
    protected ResponseEntity<Object> handleHttpMessageNotReadable(
            HttpMessageNotReadableException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        return problem(status, "The body must be a flat JSON object, such as {\"strategy\":\"lock\"}.", headers);
    }

    @Override
    protected ResponseEntity<Object> handleHttpMediaTypeNotSupported(
            HttpMediaTypeNotSupportedException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        return problem(status, "Send the body with 'Content-Type: application/json'.", headers);
    }

    @Override
    protected ResponseEntity<Object> handleNoHandlerFoundException(
            NoHandlerFoundException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        return problem(status, "There is nothing at this path.", headers);
    }

    /** Without {@code no-store}, a downstream cache may keep a 404 long after the region appears. */
    @Override
    protected ResponseEntity<Object> createResponseEntity(
            @Nullable Object body, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        return respond(status, headers, body);
    }

    private static ResponseEntity<Object> problem(HttpStatusCode status, @Nullable String detail, HttpHeaders headers) {
        return respond(status, headers, ProblemDetail.forStatusAndDetail(status, detail));
    }

    private static ResponseEntity<Object> respond(HttpStatusCode status, HttpHeaders headers, @Nullable Object body) {
        return ResponseEntity.status(status)
                .headers(headers)
                .cacheControl(CacheControl.noStore())
                .body(body);
    }
}
