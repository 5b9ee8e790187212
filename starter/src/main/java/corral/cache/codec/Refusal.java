package corral.cache.codec;

import com.google.errorprone.annotations.FormatMethod;

/** Says why a value cannot be written or read, in words that are fit for the log: classes, and never contents. */
final class Refusal extends RuntimeException {

    private static final long serialVersionUID = 1;

    @FormatMethod
    Refusal(String format, Object... arguments) {
        super(format.formatted(arguments));
    }
}
