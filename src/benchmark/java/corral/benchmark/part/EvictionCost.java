package corral.benchmark.part;

import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** How long an eviction waits for the other instances, in round trips to Redis. */
final class EvictionCost {
    private EvictionCost() {}

    static void run(Bench bench) {
        Table table = bench.report()
                .table(
                        "An eviction on a healthy fleet",
                        "Instances",
                        "Added latency ms",
                        "Round trip µs",
                        "Eviction µs",
                        "In round trips",
                        "Ten in a transaction, in round trips")
                .note("Medians from one thread. The round trip is a DEL over the same proxy.");
        try (Shops shops = new Shops(bench)) {
            for (int instances : List.of(3, 12)) {
                for (int latency : List.of(0, 2)) {
                    Progress.say("  %d instances, %d ms".formatted(instances, latency));
                    Map<String, Double> took = shops.ask(
                            "corral",
                            "/evictions?instances=%d&latency=%s".formatted(instances, Duration.ofMillis(latency)));
                    double trip = took.get("roundTrip");
                    double evict = took.get("evict");
                    table.row(instances, latency, trip, evict, evict / trip, took.get("transaction") / trip);
                    String figure = "Round trips of an eviction, %d instances and %d ms".formatted(instances, latency);
                    bench.report().atMost(figure, 2, evict / trip);
                }
            }
        }
    }
}
