package corral.benchmark.part;

import com.google.errorprone.annotations.Immutable;
import java.util.Locale;

/** The parts of the benchmark, in the order in which they run. */
public enum Part {
    CALLS(InProcess::calls),
    FIRST(InProcess::firstReads),
    MIX(InProcess::mix),
    EVICT(EvictionCost::run),
    BATCHES(InProcess::batchesAndTags),
    POOL(Pools::run),
    KEYS(OverHttp::shop),
    HITS(OverHttp::pricing),
    SCALE(Scale::run),
    STRATEGIES(Strategies::run),
    PEERS(Peers::run);

    @Immutable
    public interface Work {
        void run(Bench bench) throws InterruptedException;
    }

    public final Work work;

    Part(Work work) {
        this.work = work;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
