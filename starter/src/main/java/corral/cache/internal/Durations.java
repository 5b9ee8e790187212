package corral.cache.internal;

import java.time.Duration;

public final class Durations {

    private Durations() {}

    public static Duration min(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }

    public static Duration max(Duration one, Duration other) {
        return one.compareTo(other) > 0 ? one : other;
    }

    /** Writes a duration as it would be typed in application.yml. */
    public static String format(Duration duration) {
        long seconds = duration.toSeconds();
        if (duration.toMillisPart() != 0) {
            return duration.toMillis() + "ms";
        }
        if (seconds <= 60 || seconds % 60 != 0) {
            return seconds + "s";
        }
        if (seconds > 86_400 && seconds % 86_400 == 0) {
            return duration.toDays() + "d";
        }
        return seconds % 3600 == 0 ? duration.toHours() + "h" : duration.toMinutes() + "m";
    }
}
