package corral.benchmark.rig;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.awaitility.core.ConditionFactory;

public final class Wait {
    private Wait() {}

    /** Polls often enough to catch a 300 ms query near its start, and gives up after a minute. */
    public static ConditionFactory briefly() {
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(1));
    }
}
