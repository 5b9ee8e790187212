package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;

import corral.CorralApplication;
import corral.benchmark.peer.PeerApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Spread;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.lab.load.Figures;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Takes layered and each peer through the same situations. */
final class Peers {
    private static final List<String> PEERS = List.of("cacheable", "jetcache", "caffeine");
    private static final Contender LAYERED = Contender.named("layered").guarded();

    /** Few, because each must start two JVMs. */
    private static final int HOLDER_ROUNDS = 3;

    private Peers() {}

    static void run(Bench bench) throws InterruptedException {
        Map<String, Map<String, Object>> results = new LinkedHashMap<>();
        try (Arena arena = new Arena(bench.servers(), CorralApplication.class)) {
            results.put("layered", measure(bench, arena, LAYERED));
        }
        try (Arena arena = new Arena(bench.servers(), PeerApplication.class)) {
            for (String peer : bench.form().contenders(PEERS, "cacheable-locking", "redisson")) {
                results.put(peer, measure(bench, arena, Contender.named(peer)));
            }
        }
        Table table = bench.report()
                .table(
                        "Peers: 3 instances, 2 s TTL, 300 ms query, faults of %d s"
                                .formatted(bench.form().fault().toSeconds()),
                        Stream.concat(Stream.of("Situation"), results.keySet().stream())
                                .toArray(String[]::new));
        for (String figure : results.get("layered").keySet()) {
            table.row(Stream.concat(Stream.of(figure), results.values().stream().map(all -> all.get(figure)))
                    .toArray());
        }
    }

    /** Caffeine is the peer to beat, since it never waits for another instance or for Redis. */
    static void killedHolder(Bench bench) throws InterruptedException {
        Contender caffeine = Contender.named("caffeine");
        List<Double> ours = new ArrayList<>();
        List<Double> theirs = new ArrayList<>();
        try (Arena corral = new Arena(bench.servers(), CorralApplication.class);
                Arena peer = new Arena(bench.servers(), PeerApplication.class)) {
            corral.warmUp(LAYERED, bench.form().warmUp());
            peer.warmUp(caffeine, bench.form().warmUp());
            for (int round = 1; round <= HOLDER_ROUNDS; round++) {
                Progress.say("  round " + round);
                ours.add(worstWait(new Situations(bench, corral, LAYERED).killedHolder()));
                theirs.add(worstWait(new Situations(bench, peer, caffeine).killedHolder()));
            }
        }
        Table table =
                bench.report().table("The holder of a cold key is killed: 300 ms query", "Cache", "Worst wait ms");
        table.row("layered", Spread.of(ours));
        table.row("caffeine", Spread.of(theirs));
        bench.report().atMost("Killed holder's worst wait, over caffeine", 1.5, Spread.ofRatios(ours, theirs));
    }

    private static double worstWait(Figures burst) {
        checkState(burst.errorCount() == 0, "Some requests failed: %s", burst.errors());
        return burst.max().toNanos() / 1e6;
    }

    private static Map<String, Object> measure(Bench bench, Arena arena, Contender contender)
            throws InterruptedException {
        Progress.say("  " + contender.name());
        arena.warmUp(contender, bench.form().warmUp());
        return new Situations(bench, arena, contender).runAll();
    }
}
