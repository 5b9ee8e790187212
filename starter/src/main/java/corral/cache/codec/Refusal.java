package corral.cache.codec;

import com.google.errorprone.annotations.FormatMethod;

/** Says why a value cannot be written or read, in words that are fit for the log: classes, and never contents. */
@SuppressWarnings("serial")
class Refusal extends RuntimeException {

    @FormatMethod
    Refusal(String format, Object... arguments) {
        super(format.formatted(arguments));
    }

    /** The value can be written, but a copy would differ from it, so no other way of writing it is tried. */
    static final class CopyWouldDiffer extends Refusal {
        CopyWouldDiffer(String message) {
            super("%s", message);
        }
    }
}
