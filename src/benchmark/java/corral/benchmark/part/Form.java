package corral.benchmark.part;

import java.time.Duration;

/**
 * How long things are measured for.
 *
 * @param window one run through expiry
 * @param fault one run through a fault
 * @param warmUp what each strategy or peer gets before its latency is measured
 * @param rounds how often a ratio is measured
 */
public record Form(Duration window, Duration fault, Duration warmUp, int rounds) {
    public static final Form SHORT = new Form(Duration.ofSeconds(5), Duration.ofSeconds(4), Duration.ofSeconds(1), 1);
    public static final Form FULL = new Form(Duration.ofSeconds(12), Duration.ofSeconds(8), Duration.ofSeconds(2), 3);
}
