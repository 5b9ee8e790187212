package corral.benchmark.part;

import corral.benchmark.peer.PeerApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Takes layered and each peer through the same situations. */
final class Peers {
    private static final List<String> PEERS = List.of("cacheable", "cacheable-locking", "jetcache", "caffeine");

    private Peers() {}

    static void run(Bench bench) throws InterruptedException {
        Map<String, Map<String, Object>> results = new LinkedHashMap<>();
        results.put(
                "layered",
                measure(bench, bench.corral(), Contender.named("layered").guarded()));
        bench.stopCorral();
        Progress.say("Starting three instances of the peers");
        try (Arena arena = new Arena(bench.servers(), PeerApplication.class)) {
            for (String peer : PEERS) {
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

    private static Map<String, Object> measure(Bench bench, Arena arena, Contender contender)
            throws InterruptedException {
        Progress.say("  " + contender.name());
        arena.warmUp(contender, bench.form().warmUp().multipliedBy(2));
        return new Situations(bench, arena, contender).runAll();
    }
}
