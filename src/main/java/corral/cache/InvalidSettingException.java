package corral.cache;

import java.time.Duration;

/** A setting has an impossible value. The message names the property and what it takes. */
public final class InvalidSettingException extends IllegalArgumentException {

    public InvalidSettingException(String name, Object value, String choices) {
        super("pricing.cache.%s cannot be '%s'. Use %s.".formatted(name, value, choices));
    }

    static void check(String name, Object value, boolean valid, String choices) {
        if (!valid) {
            throw new InvalidSettingException(name, value, choices);
        }
    }

    static void check(String name, Duration value, Duration least, Duration most) {
        if (value.compareTo(least) < 0 || value.compareTo(most) > 0) {
            throw new InvalidSettingException(
                    name,
                    Durations.format(value),
                    "a duration from %s to %s".formatted(Durations.format(least), Durations.format(most)));
        }
    }
}
