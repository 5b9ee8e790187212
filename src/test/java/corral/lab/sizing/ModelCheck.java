package corral.lab.sizing;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/**
 * Prints the model beside three real fleets, for docs/sizing.md. It takes about five minutes, so its name keeps it out
 * of the usual run: {@code ./mvnw test -Dtest=ModelCheck}.
 */
class ModelCheck {

    /** Short, like the TTLs, so that a run settles within seconds. */
    private static final Duration WINDOW = ofSeconds(3);

    private static final List<Workload> RUNS = List.of(
            new Workload(60, 8, 1.5, 3, ofMillis(300), 48, ofSeconds(3), WINDOW, WINDOW),
            new Workload(100, 200, 1, 2, ofMillis(150), 24, ofSeconds(4), WINDOW, WINDOW),
            new Workload(80, 60, 0.5, 2, ofMillis(400), 12, ofSeconds(6), WINDOW, WINDOW));

    @Test
    void compare() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Callable<String>> runs =
                    RUNS.stream().<Callable<String>>map(run -> () -> table(run)).toList();
            for (Future<String> table : threads.invokeAll(runs)) {
                System.out.println(table.get());
            }
        } finally {
            threads.shutdown();
        }
    }

    private static String table(Workload workload) throws InterruptedException {
        StringBuilder table = new StringBuilder(workload + "\nEach pair is the model's figure, then the measured one.\n"
                + "strategy                 herd         queries/s    cores        waited %     fill s       failed\n");
        try (MeasuredFleet fleet = new MeasuredFleet(workload)) {
            for (String strategy : Cycles.STRATEGIES) {
                Model.Forecast model = new Model(workload).forecast(strategy);
                MeasuredFleet.Measured real = fleet.measure(strategy);
                assertThat(real.queriesPerSecond()).isPositive();
                table.append(String.format(
                        Locale.ROOT,
                        "%-22s" + " %6.2f %5.2f".repeat(5) + " %6d%n",
                        strategy,
                        model.herd(),
                        real.herd(),
                        model.queriesPerSecond(),
                        real.queriesPerSecond(),
                        model.cores(),
                        real.cores(),
                        100 * model.waitedShare(),
                        100 * real.waitedShare(),
                        model.fillSeconds(),
                        real.fillSeconds(),
                        real.failed()));
            }
        }
        return table.toString();
    }
}
