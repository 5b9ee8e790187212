package corral.cache.spring;

import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import corral.cache.internal.Durations;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.util.unit.DataSize;

/** Reads a setting's value as people type it, or says what to type. */
public final class SettingText {

    private record Kind(String choices, Function<String, Object> reader) {}

    private record Unit(Pattern names, long size) {
        Unit(String names, long size) {
            this(Pattern.compile(names), size);
        }
    }

    private static final Pattern AMOUNT = Pattern.compile("([-+]?\\d{0,18}\\.?\\d{1,18})\\s*([a-z%]*)");

    private static final List<Unit> NANOSECONDS = List.of(
            new Unit("ms|millis|milliseconds?", 1_000_000L),
            new Unit("|s|secs?|seconds?", 1_000_000_000L),
            new Unit("m|mins?|minutes?", 60_000_000_000L),
            new Unit("h|hrs?|hours?", 3_600_000_000_000L),
            new Unit("d|days?", 86_400_000_000_000L));

    private static final List<Unit> BYTES = List.of(
            new Unit("b", 1),
            new Unit("k|kb|kib", 1 << 10),
            new Unit("|m|mb|mib", 1 << 20),
            new Unit("g|gb|gib", 1 << 30));

    private static final Map<Class<?>, Kind> KINDS = Map.of(
            String.class,
            new Kind("a name", text -> text),
            Duration.class,
            new Kind("a duration such as 500ms, 10s or 5m", SettingText::duration),
            DataSize.class,
            new Kind("a size such as 512KB or 32MB", text -> DataSize.ofBytes(amount(text, BYTES))),
            double.class,
            new Kind("a number such as 0.1", SettingText::number),
            int.class,
            new Kind("a whole number such as 4", Integer::valueOf),
            boolean.class,
            new Kind("true or false", SettingText::flag),
            CacheProperties.Refresh.class,
            new Kind("caller or background", text -> CacheProperties.Refresh.valueOf(text.toUpperCase(Locale.ROOT))));

    private SettingText() {}

    public static Duration duration(String name, String text) {
        return (Duration) read(name, text, Duration.class);
    }

    /** The shortest text that {@link #duration} reads back. */
    public static String format(Duration duration) {
        return Durations.format(duration);
    }

    static Object read(String name, String text, Class<?> type) {
        Kind kind = Objects.requireNonNull(KINDS.get(type));
        try {
            if (!text.isBlank()) {
                return kind.reader().apply(text.strip());
            }
        } catch (IllegalArgumentException | ArithmeticException | ConversionException malformed) {
            // Reported below, in the setting's own terms.
        }
        throw new InvalidSettingException(name, text, kind.choices());
    }

    private static Duration duration(String text) {
        try {
            return Duration.ofNanos(amount(text, NANOSECONDS));
        } catch (IllegalArgumentException anotherStyle) {
            return DurationStyle.detectAndParse(text);
        }
    }

    private static long amount(String text, List<Unit> units) {
        Matcher amount = AMOUNT.matcher(text.toLowerCase(Locale.ROOT));
        Unit unit = units.stream()
                .filter(known -> amount.matches()
                        && known.names().matcher(amount.group(2)).matches())
                .findAny()
                .orElseThrow(IllegalArgumentException::new);
        return new BigDecimal(amount.group(1))
                .multiply(BigDecimal.valueOf(unit.size()))
                .toBigInteger()
                .longValueExact();
    }

    private static double number(String text) {
        return text.endsWith("%")
                ? Double.parseDouble(text.substring(0, text.length() - 1)) / 100
                : Double.parseDouble(text);
    }

    private static Boolean flag(String text) {
        return Objects.requireNonNull(
                DefaultConversionService.getSharedInstance().convert(text, Boolean.class));
    }
}
