package corral.benchmark.part;

import java.util.Locale;

/** The parts of the benchmark, in the order in which they run. */
public enum Part {
    CALLS,
    FIRST,
    MIX,
    EVICT,
    BATCHES,
    POOL,
    KEYS,
    HITS,
    SCALE,
    STRATEGIES,
    PEERS,
    HOLDER;

    public void run(Bench bench) throws InterruptedException {
        switch (this) {
            case CALLS -> InProcess.calls(bench);
            case FIRST -> InProcess.firstReads(bench);
            case MIX -> InProcess.mix(bench);
            case EVICT -> EvictionCost.run(bench);
            case BATCHES -> BatchesAndTags.run(bench);
            case POOL -> Pools.run(bench);
            case KEYS -> OverHttp.manyKeys(bench);
            case HITS -> OverHttp.hotKey(bench);
            case SCALE -> Scale.run(bench);
            case STRATEGIES -> Strategies.run(bench);
            case PEERS -> Peers.run(bench);
            case HOLDER -> Peers.killedHolder(bench);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
