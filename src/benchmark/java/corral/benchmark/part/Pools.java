package corral.benchmark.part;

import static corral.benchmark.part.Race.CORRAL;

import com.google.common.collect.Maps;
import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Corral against Spring's Redis cache, on a service whose connection pool is the scarce thing. */
final class Pools {

    private static final String SPRING = "redis";

    private record Point(int instances, int pool, int thinkMillis, boolean virtual) {

        String path() {
            return "/pool?instances=%d&size=%d&think=%s&virtual=%b"
                    .formatted(instances, pool, Duration.ofMillis(thinkMillis), virtual);
        }

        @Override
        public String toString() {
            return "%d x %d connections, %d ms think, %s"
                    .formatted(instances, pool, thinkMillis, virtual ? "virtual" : "platform");
        }
    }

    private Pools() {}

    static void run(Bench bench) {
        Report report = bench.report();
        Table table = report.table(
                "A busy connection pool", "Point", "Cache", "Calls/s", "p99 ms", "Queries per 1,000 calls");
        try (Shops shops = new Shops(bench)) {
            Duration warmUp = bench.form().longCompile();
            for (Point point : points(bench.form())) {
                var entrants = Maps.toMap(List.of(CORRAL, SPRING), shops.at(point.path())::apply);
                Turns turns = new Turns(bench, entrants, bench.form().turn(), warmUp);
                // The later points run the same code, and need only the one turn that refills their pool.
                warmUp = Duration.ZERO;
                for (String cache : entrants.keySet()) {
                    Function<String, Double> median =
                            figure -> turns.of(cache, figure).median();
                    table.row(point, cache, median.apply("rate"), median.apply("p99"), median.apply("queries"));
                }
                report.atLeast(point + ": rate over Spring's", 1, turns.ratio(CORRAL, SPRING));
                report.atLeast(point + ": Spring's p99 over Corral's", 1, turns.ratio(SPRING, CORRAL, "p99"));
            }
        }
    }

    private static List<Point> points(Form form) {
        List<Point> points = new ArrayList<>();
        for (boolean virtual : Runtime.version().feature() >= 21 ? List.of(false, true) : List.of(false)) {
            points.add(new Point(1, 10, 5, virtual));
            if (form.equals(Form.FULL)) {
                points.add(new Point(2, 10, 5, virtual));
                for (int pool : List.of(4, 30)) {
                    List.of(1, 20).forEach(think -> points.add(new Point(1, pool, think, virtual)));
                    points.add(new Point(2, pool, 5, virtual));
                }
            }
        }
        return points;
    }
}
