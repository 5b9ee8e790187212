package corral.lab;

import com.google.common.primitives.Doubles;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat.Unit;
import org.springframework.http.HttpStatus;

/** Reads form fields as people type them. What it cannot read is refused, with the field's name and its range. */
final class Typed {

    private static final Pattern GROUPED = Pattern.compile("[1-9]\\d{0,2}(,\\d{3})+(\\.\\d*)?");
    private static final Pattern AMOUNT_AND_UNIT = Pattern.compile("(.*?)(ms|s|min|m|h|d)?");

    private Typed() {}

    static <E extends Enum<E>> E choice(String name, String typed, E[] choices) {
        return Arrays.stream(choices)
                .filter(choice -> choice.name().equalsIgnoreCase(typed.strip()))
                .findAny()
                .orElseThrow(
                        () -> refusal(name, "one of " + Arrays.toString(choices).toLowerCase(Locale.ROOT)));
    }

    static double number(String name, String typed, double least, double most) {
        double number = parse(typed);
        if (!(number >= least && number <= most)) {
            throw refusal(name, "a number from " + plain(least) + " to " + plain(most));
        }
        return number;
    }

    static int wholeNumber(String name, String typed, int least, int most) {
        double number = parse(typed);
        if (!(number >= least && number <= most) || number != Math.rint(number)) {
            throw refusal(name, "a whole number from " + least + " to " + most);
        }
        return (int) number;
    }

    /** @param plainUnit the unit of a number that has none */
    static Duration duration(String name, String typed, ChronoUnit plainUnit, Duration least, Duration most) {
        Matcher parts = AMOUNT_AND_UNIT.matcher(typed.replaceAll("\\s", "").toLowerCase(Locale.ROOT));
        double millis = parts.matches()
                ? parse(parts.group(1))
                        * unit(parts.group(2), plainUnit).getDuration().toMillis()
                : Double.NaN;
        if (!(millis >= least.toMillis() && millis <= most.toMillis())) {
            throw refusal(name, "a time such as 90s, from " + format(least) + " to " + format(most));
        }
        return Duration.ofMillis(Math.round(millis));
    }

    /** In the largest unit that needs no fraction, as Spring reads it. */
    static String format(Duration duration) {
        long millis = duration.toMillis();
        if (millis % 1000 != 0) {
            return millis + "ms";
        }
        if (millis <= 60_000 || millis % 60_000 != 0) {
            return duration.toSeconds() + "s";
        }
        return millis <= 3_600_000 || millis % 3_600_000 != 0 ? duration.toMinutes() + "m" : duration.toHours() + "h";
    }

    private static ChronoUnit unit(@Nullable String suffix, ChronoUnit plainUnit) {
        return suffix == null
                ? plainUnit
                : Unit.fromSuffix(suffix.replace("min", "m")).asChronoUnit();
    }

    /** NaN if it is not a number. "1,500" is one; "1,5" could mean two things, and is not. */
    private static double parse(String typed) {
        String text = typed.replaceAll("[\\s_]", "");
        Double number = Doubles.tryParse(GROUPED.matcher(text).matches() ? text.replace(",", "") : text);
        return number == null ? Double.NaN : number;
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    private static Refusal refusal(String name, String expected) {
        return new Refusal(HttpStatus.BAD_REQUEST, name + " must be " + expected);
    }
}
