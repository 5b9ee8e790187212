package corral.benchmark.part;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Spread;
import corral.benchmark.rig.Fleet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Contenders in JVMs of their own take turns, in an order that reverses each round. Corral is the first. */
final class Turns {
    interface Trial {
        /** Measures for this long, and returns its figures by name. "rate" is the throughput. */
        Map<String, Double> run(Duration length);
    }

    record Entrant(String name, Fleet fleet, Trial warmUp, Trial trial) {

        Entrant(String name, Fleet fleet, Trial trial) {
            this(name, fleet, trial, trial);
        }
    }

    private final ListMultimap<String, Map<String, Double>> results = ArrayListMultimap.create();
    private final List<String> stillCompiling = new ArrayList<>();

    Turns(Bench bench, List<Entrant> entrants, Duration turn, Duration longestWarmUp) {
        entrants.forEach(entrant -> warmUp(entrant, turn, longestWarmUp));
        List<Entrant> order = new ArrayList<>(entrants);
        bench.profile(entrants.get(0).fleet(), () -> {
            for (int round = 1; round <= bench.form().rounds(); round++) {
                Progress.say("  round " + round);
                order.forEach(
                        entrant -> results.put(entrant.name(), entrant.trial().run(turn)));
                Collections.reverse(order);
            }
        });
    }

    Spread of(String name, String figure) {
        return Spread.of(values(name, figure));
    }

    Spread ratio(String above, String below) {
        return ratio(above, below, "rate");
    }

    Spread ratio(String above, String below, String figure) {
        return Spread.ofRatios(values(above, figure), values(below, figure));
    }

    String fastest(String... names) {
        return Stream.of(names)
                .max(Comparator.comparing(name -> of(name, "rate").median()))
                .orElseThrow();
    }

    /** For the note under a table. */
    String caveat() {
        return stillCompiling.isEmpty()
                ? ""
                : " Still compiling when the warm-up ended: " + String.join("; ", stillCompiling) + ".";
    }

    private List<Double> values(String name, String figure) {
        return results.get(name).stream().map(round -> round.get(figure)).toList();
    }

    /** Goes on until the compiler is all but idle. A fixed time would flatter the contenders with the least code. */
    private void warmUp(Entrant entrant, Duration turn, Duration longest) {
        Progress.say("  warming up " + entrant.name());
        entrant.trial().run(turn); // This may fill the cache first.
        Stopwatch clock = Stopwatch.createStarted();
        double before;
        double after = compileMillis(entrant);
        do {
            if (clock.elapsed().compareTo(longest) > 0) {
                stillCompiling.add(entrant.name());
                return;
            }
            before = after;
            entrant.warmUp().run(turn.multipliedBy(2));
            entrant.trial().run(turn); // Contention takes paths of its own.
            after = compileMillis(entrant);
        } while (after - before > turn.toMillis() / 5.0);
    }

    private static double compileMillis(Entrant entrant) {
        return entrant.fleet().instance(0).metric("jvm_compilation_time_ms_total");
    }
}
