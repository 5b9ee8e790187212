package corral.benchmark.part;

import corral.CorralApplication;
import corral.benchmark.peer.PeerApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Takes layered and each peer through the same situations. */
final class Peers {
    /** The short form has time for the first three. */
    private static final List<String> PEERS =
            List.of("cacheable", "jetcache", "caffeine", "cacheable-locking", "redisson");

    private static final Contender LAYERED = Contender.named("layered").guarded();

    private Peers() {}

    static void run(Bench bench) throws InterruptedException {
        Map<String, Map<String, Object>> results = new LinkedHashMap<>();
        try (Arena arena = new Arena(bench.servers(), CorralApplication.class)) {
            results.put("layered", measure(bench, arena, LAYERED));
        }
        try (Arena arena = new Arena(bench.servers(), PeerApplication.class)) {
            for (String peer : bench.form().equals(Form.FULL) ? PEERS : PEERS.subList(0, 3)) {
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
        // Caffeine is the peer to beat, since it never waits for another instance or for Redis.
        double ratio = holdersWait(results.get("layered")) / holdersWait(results.get("caffeine"));
        bench.report().atMost("Killed holder's worst wait, over caffeine", 1.5, ratio);
    }

    private static double holdersWait(Map<String, Object> figures) {
        return figures.get(Situations.HOLDER) instanceof Duration wait ? wait.toNanos() : Double.NaN;
    }

    private static Map<String, Object> measure(Bench bench, Arena arena, Contender contender)
            throws InterruptedException {
        Progress.say("  " + contender.name());
        arena.warmUp(contender, bench.form().warmUp());
        return new Situations(bench, arena, contender).runAll();
    }
}
