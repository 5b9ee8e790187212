package corral.cache;

import corral.cache.internal.Durations;
import java.time.Duration;

/** A setting is misspelt or has an impossible value. The message names the setting and says what to type. */
public final class InvalidSettingException extends IllegalArgumentException {

    private static final int LONGEST_QUOTE = 80;

    private final String name;
    private final String complaint;

    public InvalidSettingException(String name, Object value, String choices) {
        this(name, "cannot be %s. Use %s.".formatted(quote(value.toString()), choices));
    }

    /** @param complaint follows the setting's name in the message */
    public InvalidSettingException(String name, String complaint) {
        super(name + " " + complaint);
        this.name = name;
        this.complaint = complaint;
    }

    public String name() {
        return name;
    }

    /** The same complaint under the setting's full name. */
    public InvalidSettingException named(String fullName) {
        return new InvalidSettingException(fullName, complaint);
    }

    static void check(String name, Object value, boolean valid, String choices) {
        if (!valid) {
            throw new InvalidSettingException(name, value, choices);
        }
    }

    public static void check(String name, Duration value, Duration least, Duration most) {
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new InvalidSettingException(
                    name,
                    Durations.format(value),
                    "a duration from %s to %s".formatted(Durations.format(least), Durations.format(most)));
        }
    }

    private static String quote(String value) {
        String shown = value.length() > LONGEST_QUOTE ? value.substring(0, LONGEST_QUOTE) + "..." : value;
        return value.isBlank() ? "empty" : "'" + shown.replaceAll("\\p{Cntrl}", " ") + "'";
    }
}
