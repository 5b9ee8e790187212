package corral.lab.sizing;

import static corral.lab.sizing.Workload.seconds;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds every key's cycles up into what the database and the clients see, and suggests settings. */
public final class Model {

    /** A cold cache counts as full at this share of its usual hit rate. */
    public static final double FULL = 0.9;

    private static final Duration DEFAULT_QUERY_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration LONGEST_QUERY_TIMEOUT = Duration.ofMinutes(5);
    private static final int MAX_PERMITS = 64;
    private static final List<Duration> ROUND_TTLS = Stream.of(
                    1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 28_800, 43_200, 86_400)
            .map(Duration::ofSeconds)
            .toList();

    public enum Verdict {
        FITS,
        /** The mean load fits, but the hottest key's copies slow each other past the query timeout. */
        HERD_TOO_LARGE,
        TOO_MANY_QUERIES
    }

    /**
     * What one strategy would cost.
     *
     * @param herd the queries that one expiry of the hottest key starts, before they slow each other
     * @param waitedShare the share of requests that wait for a query
     * @param fillSeconds how long an empty cache takes to fill; null if the load does not fit
     */
    public record Forecast(
            String strategy,
            double herd,
            double queriesPerSecond,
            double cores,
            double waitedShare,
            @Nullable Double fillSeconds,
            Verdict verdict) {}

    private final Workload workload;
    private final List<Band> bands;
    private final double query;

    public Model(Workload workload) {
        this.workload = workload;
        this.bands = Band.of(workload);
        this.query = seconds(workload.query());
    }

    public double hottestRate() {
        return bands.get(0).rate();
    }

    public List<Forecast> forecasts() {
        return Cycles.STRATEGIES.stream().map(this::forecast).toList();
    }

    public Forecast forecast(String strategy) {
        Load load = load(workload, strategy);
        double herd = new Cycles(workload, hottestRate()).of(strategy).queries();
        double cores = load.queries() * query;
        double waitedShare = Math.min(1, load.waiters() / workload.rate());
        if (cores >= slots()) {
            return new Forecast(strategy, herd, load.queries(), cores, waitedShare, null, Verdict.TOO_MANY_QUERIES);
        }
        Duration fill = ColdCache.timeToFill(workload, bands, strategy, slots(), FULL * (1 - waitedShare));
        Verdict verdict = slowedQuery(strategy, herd) > seconds(queryTimeout()) ? Verdict.HERD_TOO_LARGE : Verdict.FITS;
        return new Forecast(strategy, herd, load.queries(), cores, waitedShare, seconds(fill), verdict);
    }

    /** The workload's TTL, or the next round one, at which layered leaves half of the database free. */
    public Optional<Duration> suggestedTtl() {
        return Stream.concat(Stream.of(workload.ttl()), ROUND_TTLS.stream())
                .filter(ttl -> ttl.compareTo(workload.ttl()) >= 0)
                .filter(ttl -> load(workload.withTtl(ttl), "layered").queries() * query <= slots() / 2.0)
                .findFirst();
    }

    /** For each instance, so that the fleet has a permit for every core. More would fill a cache no sooner. */
    public int permits() {
        return Math.min(MAX_PERMITS, (workload.cores() + workload.instances() - 1) / workload.instances());
    }

    /** Twice what a query takes while every permit in the fleet is in use, and at least the default. */
    public Duration queryTimeout() {
        double crowded = query * Math.max(1, (double) workload.instances() * permits() / workload.cores());
        long seconds = (long) Math.ceil(2 * crowded);
        return Duration.ofSeconds(
                Math.min(Math.max(seconds, DEFAULT_QUERY_TIMEOUT.toSeconds()), LONGEST_QUERY_TIMEOUT.toSeconds()));
    }

    private int slots() {
        return Math.min(workload.cores(), workload.instances() * permits());
    }

    /** How long the herd's first query takes when its copies share the cores. */
    private double slowedQuery(String strategy, double herd) {
        double crowding = herd / workload.cores();
        if (crowding <= 1) {
            return query;
        }
        // Under ttl requests keep joining for as long as it runs, which makes the time exponential.
        return query * (strategy.equals("ttl") ? Math.exp(crowding - 1) / crowding : crowding);
    }

    /** Both are per second. */
    private record Load(double queries, double waiters) {}

    private Load load(Workload under, String strategy) {
        double queries = 0;
        double waiters = 0;
        for (Band band : bands) {
            Cycles.Cycle cycle = new Cycles(under, band.rate()).of(strategy);
            queries += band.keys() * cycle.queries() / cycle.length();
            waiters += band.keys() * cycle.waiters() / cycle.length();
        }
        return new Load(queries, waiters);
    }
}
