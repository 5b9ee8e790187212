package corral.lab.sizing;

import java.time.Duration;

/**
 * The traffic, the fleet and the database that the model is asked about.
 *
 * @param rate requests per second, for all keys and instances together
 * @param skew the key of rank r is asked for in proportion to 1 / r^skew
 * @param query how long one query takes on an idle database, where it keeps one core busy
 * @param staleWindow the stale-while-revalidate setting
 * @param idleTimeout how long the background strategy goes on refreshing a key that nobody reads
 */
public record Workload(
        double rate,
        int keys,
        double skew,
        int instances,
        Duration query,
        int cores,
        Duration ttl,
        Duration staleWindow,
        Duration idleTimeout) {

    /** With the pricing service's default stale window and idle timeout. */
    public Workload(double rate, int keys, double skew, int instances, Duration query, int cores, Duration ttl) {
        this(rate, keys, skew, instances, query, cores, ttl, Duration.ofSeconds(30), Duration.ofMinutes(5));
    }

    public Workload withTtl(Duration other) {
        return new Workload(rate, keys, skew, instances, query, cores, other, staleWindow, idleTimeout);
    }

    static double seconds(Duration duration) {
        return duration.toNanos() / 1e9;
    }
}
