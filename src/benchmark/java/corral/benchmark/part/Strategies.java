package corral.benchmark.part;

import corral.benchmark.report.Chart;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.OneCore;
import corral.lab.load.Figures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** All seven strategies through expiry: open loop, three instances, one hot key. */
final class Strategies {
    private static final int RATE = 300;
    private static final String MARKET = "market";

    private final Arena arena;
    private final Duration window;
    private final Table table;
    private final Chart chart;

    private Strategies(Bench bench, String file, String query) throws InterruptedException {
        String setting = "%d requests/s, 3 instances, 2 s TTL, %s".formatted(RATE, query);
        arena = bench.corral();
        window = bench.form().window();
        table = bench.report()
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
        chart = bench.report().chart(file, "p99 latency of each 250 ms: " + setting, window, Duration.ofMillis(250));
    }

    static void withFixedDelay(Bench bench) throws InterruptedException {
        Strategies runs = new Strategies(bench, "strategies.svg", "300 ms query");
        for (String strategy : Bench.STRATEGIES) {
            runs.measure(Contender.named(strategy), Arena.REGION, Arena.DELAY);
        }
    }

    /** The query now takes processor time and no sleep, so each one slows the others. */
    static void withRealAggregate(Bench bench) throws InterruptedException {
        Arena arena = bench.corral();
        arena.database().addRegions(List.of(MARKET), 10_000);
        Runnable free = OneCore.hold(arena.database());
        arena.empty(Contender.named("ttl"), MARKET, Duration.ZERO);
        for (int query = 0; query < 5; query++) {
            arena.fleet().invalidate(MARKET);
            arena.fleet().fill(MARKET);
        }
        long alone = arena.database().meanQueryTime().toMillis();
        Strategies runs = new Strategies(bench, "aggregate.svg", "real aggregate (" + alone + " ms alone)");
        List<Contender> contenders =
                new ArrayList<>(Bench.STRATEGIES.stream().map(Contender::named).toList());
        contenders.add(1, Contender.named("ttl").guarded());
        for (Contender contender : contenders) {
            runs.measure(contender, MARKET, Duration.ZERO);
        }
        bench.stopCorral();
        free.run();
    }

    private void measure(Contender contender, String region, Duration delay) throws InterruptedException {
        String name = contender.name() + (contender.guard() ? " + guard" : "");
        Progress.say("  " + name);
        arena.fill(contender, region, delay);
        Arena.Run run = arena.run(region, RATE, window);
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
