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
import java.util.List;
import java.util.Map;

/** Contenders in JVMs of their own take turns, in an order that reverses each round. Corral is the first. */
final class Turns {
    interface Trial {
        /** Measures for this long, and returns its figures by name. "rate" is the throughput. */
        Map<String, Double> run(Duration length);
    }

    record Entrant(Fleet fleet, Trial warmUp, Trial trial) {

        Entrant(Fleet fleet, Trial trial) {
            this(fleet, trial, trial);
        }
    }

    private final ListMultimap<String, Map<String, Double>> results = ArrayListMultimap.create();
    private final List<String> stillCompiling = new ArrayList<>();

    Turns(Bench bench, Map<String, Entrant> entrants, Duration turn, Duration longestWarmUp) {
        entrants.forEach((name, entrant) -> warmUp(name, entrant, turn, longestWarmUp));
        List<String> order = new ArrayList<>(entrants.keySet());
        bench.profile(entrants.get(order.get(0)).fleet(), () -> {
            for (int round = 1; round <= bench.form().rounds(); round++) {
                Progress.say("  round " + round);
                order.forEach(
                        name -> results.put(name, entrants.get(name).trial().run(turn)));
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
    private void warmUp(String name, Entrant entrant, Duration turn, Duration longest) {
        Progress.say("  warming up " + name);
        entrant.trial().run(turn); // This may fill the cache first.
        Stopwatch clock = Stopwatch.createStarted();
        double before;
        double after = compileMillis(entrant);
        do {
            if (clock.elapsed().compareTo(longest) > 0) {
                stillCompiling.add(name);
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
