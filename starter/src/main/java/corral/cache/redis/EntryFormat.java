package corral.cache.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import corral.cache.internal.StoredEntry;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * An entry is one line and then the value's bytes: {@code 3 <stamp> <checksum> <fresh ms> <cost ms> <data stamp>
 * value|null}. The scripts read only the format number and the stamp, and the checksum covers all that follows it. Whatever is not
 * whole and in this very format reads as no entry.
 */
final class EntryFormat {

    private static final Pattern HEAD =
            Pattern.compile("3 \\d{1,18} (\\d{1,10}) (\\d{1,12}) (\\d{1,12}) (\\d{1,18}) (value|null)\n");
    private static final int LONGEST_HEAD = 100;

    private EntryFormat() {}

    static byte[] whole(StoredEntry entry) {
        return write("3 " + entry.stamp(), entry);
    }

    /** For a put, whose stamp only Redis knows. */
    static byte[] afterStamp(StoredEntry entry) {
        return write("", entry);
    }

    private static byte[] write(String start, StoredEntry entry) {
        byte[] value = entry.bytes() == null ? new byte[0] : entry.bytes();
        String fields = entry.freshFor().toMillis() + " " + entry.cost().toMillis() + " " + entry.dataStamp()
                + (entry.bytes() == null ? " null\n" : " value\n");
        CRC32C checksum = new CRC32C();
        checksum.update(fields.getBytes(ISO_8859_1));
        checksum.update(value);
        byte[] head = (start + " " + checksum.getValue() + " " + fields).getBytes(ISO_8859_1);
        return ByteBuffer.allocate(head.length + value.length)
                .put(head)
                .put(value)
                .array();
    }

    static @Nullable StoredEntry read(byte[] stored, long stamp) {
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
        return new StoredEntry(
                head.group(5).equals("null") ? null : Arrays.copyOfRange(stored, head.end(), stored.length),
                stamp,
                Long.parseLong(head.group(4)),
                Duration.ofMillis(Long.parseLong(head.group(2))),
                Duration.ofMillis(Long.parseLong(head.group(3))));
    }
}
