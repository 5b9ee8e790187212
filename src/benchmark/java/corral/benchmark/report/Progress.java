package corral.benchmark.report;

import com.google.common.base.Stopwatch;
import java.time.Duration;

/** Prints what is happening, after the time since the start. */
public final class Progress {
    private static final Stopwatch SINCE_START = Stopwatch.createStarted();

    private Progress() {}

    public static void say(String line) {
        Duration elapsed = SINCE_START.elapsed();
        System.out.printf("%2d:%02d  %s%n", elapsed.toMinutes(), elapsed.toSecondsPart(), line);
    }
}
