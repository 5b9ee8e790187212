package corral.cache;

import java.time.Duration;

/** Writes a duration as it would be typed in application.yml. */
public final class Durations {

    private Durations() {}

    public static String format(Duration duration) {
        long seconds = duration.toSeconds();
        if (duration.toMillisPart() != 0) {
            return duration.toMillis() + "ms";
        }
        if (seconds <= 60 || seconds % 60 != 0) {
            return seconds + "s";
        }
        return seconds % 3600 == 0 ? duration.toHours() + "h" : duration.toMinutes() + "m";
    }
}
