package corral.benchmark.part;

import java.util.Locale;

/** The parts of the benchmark, in the order in which they run. */
public enum Part {
    STRATEGIES,
    EXPIRY,
    ARTICLE,
    PEERS,
    AGGREGATE,
    XFETCH,
    HITS,
    SCALE;

    public void run(Bench bench) throws InterruptedException {
        switch (this) {
            case STRATEGIES -> Strategies.withFixedDelay(bench);
            case AGGREGATE -> Strategies.withRealAggregate(bench);
            case EXPIRY -> Expiry.run(bench);
            case ARTICLE -> Article.run(bench);
            case PEERS -> Peers.run(bench);
            case XFETCH -> XFetch.run(bench);
            case HITS -> Hits.run(bench);
            case SCALE -> Scale.run(bench);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
