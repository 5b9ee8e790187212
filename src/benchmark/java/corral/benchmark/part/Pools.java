package corral.benchmark.part;

import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Corral against Spring's Redis cache, on a service whose connection pool is the scarce thing. */
final class Pools {

    private static final String CORRAL = "corral";
    private static final String SPRING = "redis";

    private record Point(int instances, int pool, int thinkMillis, boolean virtual) {

        String path(Duration length) {
            return "/pool?instances=%d&size=%d&think=%s&virtual=%b&length=%s"
                    .formatted(instances, pool, Duration.ofMillis(thinkMillis), virtual, length);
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
                        "A busy connection pool: 200 callers, half in transactions, 2% writes, a 5 ms query",
                        "Point",
                        "Corral calls/s",
                        "Spring calls/s",
                        "Corral p99 ms",
                        "Spring p99 ms",
                        "Corral queries",
                        "Spring queries")
                .note("Queries are per 1,000 calls. Both caches have their defaults. Virtual threads need JDK 21.");
        try (Shops shops = new Shops(bench, List.of(CORRAL, SPRING))) {
            Duration warmUp = bench.form().compile().multipliedBy(3);
            for (Point point : points(bench.form())) {
                List<Turns.Entrant> entrants = Stream.of(CORRAL, SPRING)
                        .map(cache -> new Turns.Entrant(
                                cache, shops.fleet(cache), turn -> shops.ask(cache, point.path(turn))))
                        .toList();
                Turns turns = new Turns(bench, entrants, bench.form().turn(), warmUp);
                // The later points run the same code, and need only the one turn that refills their pool.
                warmUp = Duration.ZERO;
                table.row(
                        point.toString(),
                        turns.of(CORRAL, "rate").median(),
                        turns.of(SPRING, "rate").median(),
                        turns.of(CORRAL, "p99").median(),
                        turns.of(SPRING, "p99").median(),
                        turns.of(CORRAL, "queries").median(),
                        turns.of(SPRING, "queries").median());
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
