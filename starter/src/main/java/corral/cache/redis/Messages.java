package corral.cache.redis;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A change as the channel and the log carry it: {@code [marked:|stored:]<time>[ <key>]}. The last release reads these too,
 * which is how an invalidation crosses a rolling upgrade.
 */
final class Messages {

    private static final Pattern MESSAGE = Pattern.compile("(marked:|stored:)?(\\d{1,18})(?: (.*))?", Pattern.DOTALL);

    private Messages() {}

    static String start(Kind kind) {
        return switch (kind) {
            case INVALIDATED -> "";
            case MARKED -> "marked:";
            case STORED -> "stored:";
        };
    }

    static @Nullable Change read(String message) {
        Matcher parts = MESSAGE.matcher(message);
        if (!parts.matches()) {
            return null;
        }
        String start = parts.group(1);
        Kind kind = start == null ? Kind.INVALIDATED : start.equals(start(Kind.MARKED)) ? Kind.MARKED : Kind.STORED;
        return new Change(kind, parts.group(3), Long.parseLong(parts.group(2)));
    }
}
