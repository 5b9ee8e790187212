package corral.benchmark.part;

import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import java.util.List;
import java.util.Map;

/** Whether Corral's changes and its start cost the same, however much it holds. */
final class Scale {
    private static final int SMALL = 100;
    private static final int LARGE = 1 << 20;

    private Scale() {}

    static void run(Bench bench) {
        Table table = bench.report()
                .table(
                        "Changes and start-up",
                        "Value bytes",
                        "Keys",
                        "put µs",
                        "evict µs",
                        "clear µs",
                        "Start-up ms",
                        "Live heap MB")
                .note("Corral's typed API. The heap is what the full cache adds to an empty one.");
        int most = bench.form().mostKeys();
        try (Shops shops = new Shops(bench)) {
            // These only warm the JVM up.
            measure(bench, shops, SMALL, 30_000);
            measure(bench, shops, LARGE, 30);
            bench.profile(shops.fleet("corral"), () -> {
                List.of(most / 10, most).forEach(keys -> row(bench, table, shops, SMALL, keys));
                List.of(50, 500).forEach(keys -> row(bench, table, shops, LARGE, keys));
            });
        }
        bench.servers().redis().flush();
    }

    private static void row(Bench bench, Table table, Shops shops, int bytes, int keys) {
        Map<String, Double> figures = measure(bench, shops, bytes, keys);
        table.row(
                bytes,
                keys,
                figures.get("put"),
                figures.get("evict"),
                figures.get("clear"),
                figures.get("start") / 1e3,
                figures.get("heap"));
        bench.report()
                .atMost(
                        "Live heap MB with %s values of %s bytes".formatted(Table.text(keys), Table.text(bytes)),
                        figures.get("limit"),
                        figures.get("heap"));
    }

    private static Map<String, Double> measure(Bench bench, Shops shops, int bytes, int keys) {
        Progress.say("  %d values of %d bytes".formatted(keys, bytes));
        bench.servers().redis().flush();
        return shops.ask("corral", "/writes?keys=%d&bytes=%d".formatted(keys, bytes));
    }
}
