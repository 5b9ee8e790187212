package corral.cache.redis;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog.Logged;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A change as the log carries it: {@code [<cache> ][marked:|stored:|announced:|tag:]<time>[ <key>]}. A cache's name here is what
 * its prefix has after its group's, so it is empty or begins with a colon. Release 0.2 reads and writes those without a
 * name, which is how such a cache's invalidations cross a rolling upgrade.
 */
final class Messages {

    private static final Pattern MESSAGE =
            Pattern.compile("(?:(:\\S*) )?(marked:|stored:|announced:|tag:|)(\\d{1,18})(?: (.*))?", Pattern.DOTALL);

    /** An id is "milliseconds-sequence". Redis cannot log this many changes in one millisecond. */
    private static final long PER_MILLISECOND = 1_000_000;

    private Messages() {}

    /** All that comes before the time. */
    static String start(String cache, Kind kind) {
        return withName(cache, word(kind));
    }

    static String withName(String cache, String text) {
        return cache.isEmpty() ? text : cache + " " + text;
    }

    static @Nullable Logged read(long index, String message) {
        Matcher parts = MESSAGE.matcher(message);
        if (!parts.matches()) {
            return null;
        }
        Kind kind = Stream.of(Kind.values())
                .filter(each -> word(each).equals(parts.group(2)))
                .findAny()
                .orElseThrow();
        Change change = new Change(kind, parts.group(4), Long.parseLong(parts.group(3)));
        return new Logged(index, Objects.requireNonNullElse(parts.group(1), ""), change);
    }

    /** A stream's id as one number. An empty one is 0. */
    static long indexOf(String id) {
        int dash = id.indexOf('-');
        return dash < 0
                ? 0
                : Long.parseLong(id, 0, dash, 10) * PER_MILLISECOND + Long.parseLong(id, dash + 1, id.length(), 10);
    }

    static String idOf(long index) {
        return index / PER_MILLISECOND + "-" + index % PER_MILLISECOND;
    }

    private static String word(Kind kind) {
        return switch (kind) {
            case INVALIDATED -> "";
            case MARKED -> "marked:";
            case STORED -> "stored:";
            case TAG_EVICTED -> "tag:";
            case ANNOUNCED -> "announced:";
        };
    }
}
