package corral.benchmark.part;

import corral.benchmark.report.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Corral against its peers on some pieces of work. It reports their rates and ratios, and judges the targets. */
final class Race {

    static final String CORRAL = "corral";

    private static final double NO_TARGET = 0;

    private final Bench bench;
    private final Table table;
    private final List<String> figures;
    private final Map<String, Turns.Entrant> entrants = new LinkedHashMap<>();
    private final Map<String, Map<String, Double>> targets = new LinkedHashMap<>();

    /** @param figures those to show beside the rate */
    Race(Bench bench, String title, String... figures) {
        Stream<String> columns = Stream.of("Work", "Cache", "Per second", "Corral's rate over it");
        this.table = bench.report()
                .table(title, Stream.concat(columns, Stream.of(figures)).toArray(String[]::new));
        this.bench = bench;
        this.figures = List.of(figures);
    }

    /** @param peers such as "map=2 jetcache", where Corral is to be twice as fast as the map. The short form leaves JetCache out. */
    Race add(String work, String peers, Function<String, Turns.Entrant> entrantOf) {
        for (String peer : (CORRAL + "=0 " + peers).split(" ", -1)) {
            String[] parts = peer.split("=", -1);
            if (parts.length > 1 || bench.form().equals(Form.FULL)) {
                entrants.put(work + ": " + parts[0], entrantOf.apply(parts[0]));
                double target = parts.length > 1 ? Double.parseDouble(parts[1]) : NO_TARGET;
                targets.computeIfAbsent(work, first -> new LinkedHashMap<>()).put(parts[0], target);
            }
        }
        return this;
    }

    Turns run() {
        return run(bench.form().turn(), bench.form().longCompile());
    }

    Turns run(Duration turn, Duration warmUp) {
        Turns turns = new Turns(bench, entrants, turn, warmUp);
        table.note(turns.caveat());
        targets.forEach((work, caches) -> caches.forEach((cache, target) -> {
            String id = work + ": " + cache;
            var ratio = turns.ratio(work + ": " + CORRAL, id);
            List<Object> cells = new ArrayList<>(List.of(work, cache, turns.of(id, "rate"), ratio));
            figures.forEach(figure -> cells.add(turns.of(id, figure).median()));
            table.row(cells.toArray());
            if (target != NO_TARGET) {
                bench.report().atLeast(work + ", over " + cache, target, ratio);
            }
        }));
        return turns;
    }
}
