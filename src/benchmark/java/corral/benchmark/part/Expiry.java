package corral.benchmark.part;

import corral.benchmark.report.Progress;
import corral.benchmark.report.Spread;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import java.util.ArrayList;
import java.util.List;

/** The targets through expiry: layered against lock, in alternate runs, at two rates. */
final class Expiry {
    private Expiry() {}

    static void run(Bench bench) throws InterruptedException {
        Table table = bench.report().table("Expiry: p99 in ms, over the rounds", "Requests/s", "lock", "layered");
        for (int rate : List.of(300, 3000)) {
            List<Arena.Run> lock = new ArrayList<>();
            List<Arena.Run> layered = new ArrayList<>();
            for (int round = 1; round <= bench.form().rounds(); round++) {
                Progress.say("  %d requests/s, round %d".formatted(rate, round));
                lock.add(measure(bench, Contender.named("lock"), rate));
                layered.add(measure(bench, Contender.named("layered").guarded(), rate));
            }
            table.row(rate, Spread.of(p99(lock)), Spread.of(p99(layered)));

            String at = " at " + Table.text(rate) + " requests/s";
            long unserved = layered.stream()
                    .map(run -> run.recording().figures())
                    .mapToLong(figures -> figures.waited() + figures.errorCount())
                    .sum();
            bench.report().atMost("Requests that waited or failed" + at, 0, (double) unserved);
            bench.report().atLeast("lock's p99 over layered's" + at, 100, Spread.ofRatios(p99(lock), p99(layered)));
            bench.report()
                    .atMost(
                            "Queries per TTL, rounded up," + at,
                            1.3,
                            Spread.of(layered.stream()
                                    .map(Arena.Run::mostQueriesPerTtl)
                                    .toList()));
        }
    }

    private static Arena.Run measure(Bench bench, Contender contender, int rate) throws InterruptedException {
        bench.corral().fill(contender, Arena.REGION, Arena.DELAY);
        return bench.corral().run(Arena.REGION, rate, bench.form().window());
    }

    private static List<Double> p99(List<Arena.Run> runs) {
        return runs.stream()
                .map(run -> run.recording().figures().p99().toNanos() / 1e6)
                .toList();
    }
}
