package corral.support;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/** Waits for something that must happen. The limit is only there to end a failing test. */
public final class Eventually {

    private Eventually() {}

    public static void until(Callable<Boolean> condition) {
        until(condition, Boolean::booleanValue);
    }

    public static <T> T until(Callable<T> value, Predicate<T> condition) {
        return await().atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .until(value, condition);
    }
}
