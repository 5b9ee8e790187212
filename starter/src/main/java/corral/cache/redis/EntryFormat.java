package corral.cache.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import corral.cache.EntryOptions;
import corral.cache.internal.Lifetime;
import corral.cache.internal.StoredEntry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * An entry is one line and then the value's bytes: {@code 3 <stamp> <checksum> <fresh ms> <cost ms> <data stamp>
 * value|null[ <ttl ms> <idle ms> <tags>]}. The last three are there only if the entry has any of them, and 0 stands
 * for none. The scripts read only the format number and the stamp, and the checksum covers all that follows it. Whatever is not
 * whole and in this very format reads as no entry.
 */
final class EntryFormat {

    private static final Pattern HEAD =
            Pattern.compile("3 \\d{1,18} (\\d{1,10}) (\\d{1,12}) (\\d{1,12}) (\\d{1,18}) (value|null)"
                    + "(?: (\\d{1,12}) (\\d{1,12}) ([#0-9a-f]*))?\n");
    static final int LONGEST_HEAD = 130 + 17 * EntryOptions.MAX_TAGS;
    private static final Pattern TAG = Pattern.compile("#[0-9a-f]*");

    private EntryFormat() {}

    /** The stamp always has 16 digits, so that change.lua can write a put's over the zeros that stand for it. */
    static byte[] write(StoredEntry entry) {
        String stamp = Long.toString(entry.stamp());
        String start = "3 " + "0".repeat(Math.max(0, 16 - stamp.length())) + stamp;
        byte[] value = entry.bytes() == null ? new byte[0] : entry.bytes();
        String fields = entry.freshFor().toMillis() + " " + entry.cost().toMillis() + " " + entry.dataStamp()
                + (entry.bytes() == null ? " null" : " value") + textOf(entry.lifetime()) + "\n";
        CRC32C checksum = new CRC32C();
        checksum.update(fields.getBytes(ISO_8859_1));
        checksum.update(value);
        byte[] head = (start + " " + checksum.getValue() + " " + fields).getBytes(ISO_8859_1);
        return ByteBuffer.allocate(head.length + value.length)
                .put(head)
                .put(value)
                .array();
    }

    /** @param keptUntil the age at which Redis will drop it, which for one that expires when idle is its freshness */
    static @Nullable StoredEntry read(byte[] stored, long stamp, Duration keptUntil) {
        if (stored.length == 0) {
            return null;
        }
        Matcher head = HEAD.matcher(new String(stored, 0, Math.min(stored.length, LONGEST_HEAD), ISO_8859_1));
        if (!head.lookingAt()) {
            return null;
        }
        CRC32C checksum = new CRC32C();
        checksum.update(stored, head.start(2), stored.length - head.start(2));
        if (checksum.getValue() != Long.parseLong(head.group(1))) {
            return null;
        }
        Lifetime lifetime = head.group(6) == null
                ? Lifetime.USUAL
                : new Lifetime(
                        durationIn(head.group(6)),
                        durationIn(head.group(7)),
                        TAG.matcher(head.group(8))
                                .results()
                                .map(MatchResult::group)
                                .toList());
        return new StoredEntry(
                head.group(5).equals("null") ? null : Arrays.copyOfRange(stored, head.end(), stored.length),
                stamp,
                Long.parseLong(head.group(4)),
                lifetime.idle() == null ? Duration.ofMillis(Long.parseLong(head.group(2))) : keptUntil,
                Duration.ofMillis(Long.parseLong(head.group(3))),
                lifetime);
    }

    private static String textOf(Lifetime lifetime) {
        return lifetime.equals(Lifetime.USUAL)
                ? ""
                : " " + millisIn(lifetime.ttl()) + " " + millisIn(lifetime.idle()) + " "
                        + String.join("", lifetime.tags());
    }

    private static long millisIn(@Nullable Duration duration) {
        return duration == null ? 0 : Math.max(1, duration.toMillis());
    }

    private static @Nullable Duration durationIn(String millis) {
        return millis.equals("0") ? null : Duration.ofMillis(Long.parseLong(millis));
    }
}
