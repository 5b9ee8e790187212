package corral.benchmark.soak;

import com.google.common.collect.ImmutableMap;
import corral.benchmark.report.Report;
import corral.benchmark.report.Spread;
import corral.benchmark.report.Table;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** What must stay flat. Heap and threads are the larger of the two instances that are never restarted. */
record Vitals(
        double heapMegabytes,
        double threads,
        double postgresConnections,
        double redisConnections,
        double redisMegabytes) {
    /** A leak raises the median. The bounded pools fill and empty with the faults, and may move it a little. */
    private static final double GROWTH = 1.2;

    /** Compares the last third of the samples with the first. */
    static void judge(List<Vitals> samples, Report report) {
        Map<String, Function<Vitals, Double>> signs = ImmutableMap.of(
                "Live heap MB", Vitals::heapMegabytes,
                "Threads", Vitals::threads,
                "Postgres connections", Vitals::postgresConnections,
                "Redis connections", Vitals::redisConnections,
                "Redis memory MB", Vitals::redisMegabytes);
        int third = Math.max(1, samples.size() / 3);
        Table table = report.table("Resources: median and range", "Resource", "First third", "Last third");
        signs.forEach((name, sign) -> {
            List<Double> values = samples.stream().map(sign).toList();
            Spread first = Spread.of(values.subList(0, third));
            Spread last = Spread.of(values.subList(values.size() - third, values.size()));
            table.row(name, first, last);
            report.atMost(name + ", last third over first", GROWTH, last.median() / first.median());
        });
    }
}
