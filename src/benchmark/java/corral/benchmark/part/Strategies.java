package corral.benchmark.part;

import corral.CorralApplication;
import corral.benchmark.report.Chart;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.lab.load.Figures;
import java.time.Duration;
import java.util.List;

/** All seven strategies through expiry: open loop, three instances, one hot key. */
final class Strategies {
    private static final int RATE = 300;
    private static final List<String> STRATEGIES =
            List.of("ttl", "single-flight", "lock", "xfetch", "stale-while-revalidate", "background", "layered");

    private Strategies() {}

    static void run(Bench bench) throws InterruptedException {
        String setting = "%d requests/s, 3 instances, 2 s TTL, 300 ms query".formatted(RATE);
        Duration window = bench.form().window();
        Table table = bench.report()
                .table(
                        "Strategies: " + setting,
                        "Strategy",
                        "p50 ms",
                        "p99 ms",
                        "p99.9 ms",
                        "Max ms",
                        "Waited %",
                        "Failed %",
                        "Queries per TTL",
                        "Peak queries",
                        "Mean age ms",
                        "Max age ms");
        Chart chart = bench.report()
                .chart("strategies.svg", "p99 latency of each 250 ms: " + setting, window, Duration.ofMillis(250));
        try (Arena arena = new Arena(bench.servers(), CorralApplication.class)) {
            for (String strategy : STRATEGIES) {
                arena.warmUp(Contender.named(strategy), bench.form().warmUp());
            }
            for (String strategy : STRATEGIES) {
                Progress.say("  " + strategy);
                arena.fill(Contender.named(strategy), Arena.REGION, Arena.DELAY);
                add(strategy, arena.run(Arena.REGION, RATE, window), table, chart);
            }
        }
    }

    private static void add(String name, Arena.Run run, Table table, Chart chart) {
        Figures figures = run.recording().figures();
        table.row(
                name,
                figures.p50(),
                figures.p99(),
                figures.p999(),
                figures.max(),
                100 * figures.waitedShare(),
                run.recording().percentThat(response -> !response.ok()),
                run.queriesPerTtl(),
                run.queries().peak(),
                figures.meanAge(),
                figures.maxAge());
        chart.panel(name, "queries per TTL: " + Table.text(run.queriesPerTtl()), run.recording());
    }
}
