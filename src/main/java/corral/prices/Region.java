package corral.prices;

import com.google.common.base.CharMatcher;
import java.util.Locale;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A region's code. Having one means that it is safe in a Redis key, a header or a log. */
record Region(String code) {

    /** A code in its clean form. */
    static final String PATTERN = "^[a-z0-9_-]{1,64}$";

    private static final int MAX_LENGTH = 64;
    private static final CharMatcher ALLOWED = CharMatcher.inRange('a', 'z')
            .or(CharMatcher.inRange('A', 'Z'))
            .or(CharMatcher.inRange('0', '9'))
            .or(CharMatcher.anyOf("-_"));

    /** Takes the code as people type it, or throws a 400. */
    Region {
        code = code.strip();
        if (code.isEmpty() || code.length() > MAX_LENGTH) {
            throw malformed("A region has 1 to " + MAX_LENGTH + " characters, and this one has " + code.length() + ".");
        }
        if (!ALLOWED.matchesAllOf(code)) {
            throw malformed("A region has only the letters a to z, digits, '-' and '_'.");
        }
        code = code.toLowerCase(Locale.ROOT);
    }

    ResponseStatusException notFound() {
        return new ResponseStatusException(
                HttpStatus.NOT_FOUND, "There is no region '" + code + "'. GET /prices lists the regions.");
    }

    private static ResponseStatusException malformed(String detail) {
        return new ResponseStatusException(HttpStatus.BAD_REQUEST, detail);
    }
}
