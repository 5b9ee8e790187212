package corral.cache.redis;

import static java.time.temporal.ChronoUnit.MICROS;

import corral.cache.StoredEntry;
import corral.cache.Value;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** An entry as JSON. Whatever is not whole, in this very format and true to its digest reads as no entry. */
final class EntryFormat {

    private static final int FORMAT = 1;
    private static final String NEGATIVE = "none";
    private static final Duration LONGEST = Duration.ofDays(3);

    record Envelope(
            int format,
            long stampMicros,
            long freshMillis,
            long costMillis,
            @Nullable String digest,
            @Nullable String value) {}

    private EntryFormat() {}

    static String write(StoredEntry entry) {
        Value value = entry.value();
        return JsonMapper.shared()
                .writeValueAsString(new Envelope(
                        FORMAT,
                        micros(entry.stamp()),
                        entry.freshFor().toMillis(),
                        entry.cost().toMillis(),
                        digest(value),
                        value == null ? null : value.text()));
    }

    static @Nullable StoredEntry read(String json) {
        Envelope envelope;
        try {
            envelope = JsonMapper.shared().readValue(json, Envelope.class);
        } catch (JacksonException unreadable) {
            return null;
        }
        if (envelope == null
                || envelope.format() != FORMAT
                || !isPlausible(envelope.freshMillis())
                || !isPlausible(envelope.costMillis())) {
            return null;
        }
        Value value = envelope.value() == null ? null : new Value(envelope.value());
        if (!digest(value).equals(envelope.digest())) {
            return null;
        }
        return new StoredEntry(
                value,
                instant(envelope.stampMicros()),
                Duration.ofMillis(envelope.freshMillis()),
                Duration.ofMillis(envelope.costMillis()));
    }

    static long micros(Instant instant) {
        return MICROS.between(Instant.EPOCH, instant);
    }

    static Instant instant(long micros) {
        return Instant.EPOCH.plus(micros, MICROS);
    }

    private static boolean isPlausible(long millis) {
        return millis >= 0 && millis <= LONGEST.toMillis();
    }

    private static String digest(@Nullable Value value) {
        return value == null ? NEGATIVE : value.digest();
    }
}
