package corral.lab.load;

import java.time.Duration;
import java.util.Map;

/**
 * A summary of some responses. The latencies cover every request that was sent, failed ones included.
 *
 * @param errors how many were not {@link Response#ok() ok}, by {@link Response#status() status}
 * @param waited how many {@link Response#waited() waited} for a query
 * @param meanAge the mean Age of the good answers
 */
public record Figures(
        long count,
        Map<Integer, Long> errors,
        long waited,
        Duration p50,
        Duration p99,
        Duration p999,
        Duration max,
        Duration meanAge,
        Duration maxAge) {

    public long errorCount() {
        return errors.values().stream().mapToLong(Long::longValue).sum();
    }

    public double waitedShare() {
        return count == 0 ? 0 : (double) waited / count;
    }
}
