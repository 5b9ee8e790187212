package corral.benchmark.part;

import static java.time.Duration.ofSeconds;

import java.time.Duration;

/**
 * How long things are measured for.
 *
 * @param window one run through expiry
 * @param fault one run through a fault
 * @param warmUp what each strategy or peer gets before its latency is measured
 * @param compile the longest that a contender is warmed before its throughput is measured
 * @param turn one measurement of throughput, in whole seconds
 * @param rounds how often a ratio is measured
 * @param mostKeys the size of the largest cache
 */
public record Form(
        Duration window, Duration fault, Duration warmUp, Duration compile, Duration turn, int rounds, int mostKeys) {
    public static final Form SHORT =
            new Form(ofSeconds(3), ofSeconds(3), ofSeconds(1), ofSeconds(3), ofSeconds(1), 3, 100_000);
    public static final Form FULL =
            new Form(ofSeconds(8), ofSeconds(5), ofSeconds(2), ofSeconds(7), ofSeconds(1), 5, 1_000_000);

    /** For work that gives the compiler far more to do than a hit does. */
    Duration longCompile() {
        return compile.multipliedBy(3);
    }
}
