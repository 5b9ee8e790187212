package corral.lab.sizing;

import static corral.lab.sizing.Workload.seconds;

import java.time.Duration;
import java.util.List;

/**
 * Fills an empty cache through a limiter. The limiter admits misses at random, so keys land in the same order as they
 * would without it, only later. {@code progress} is the time that the same keys would have taken with no limit.
 */
final class ColdCache {

    private static final double STEP = 1.02;

    private ColdCache() {}

    /**
     * @param slots how many queries make full progress at once
     * @param hitShare the share of requests that must find their key
     */
    static Duration timeToFill(Workload workload, List<Band> bands, String strategy, int slots, double hitShare) {
        double query = seconds(workload.query());
        double[] extraCopies = bands.stream()
                .mapToDouble(band -> new Cycles(workload, band.rate()).copiesWhenCold(strategy) - 1)
                .toArray();
        double capacity = slots / query;
        double elapsed = query;
        for (double progress = 0.01 / workload.rate(); ; progress *= STEP) {
            double misses = 0;
            double copies = 0;
            for (int i = 0; i < bands.size(); i++) {
                double missing =
                        bands.get(i).requests() * Math.exp(-bands.get(i).rate() * progress);
                misses += missing;
                copies += missing * extraCopies[i];
            }
            if (misses <= (1 - hitShare) * workload.rate()) {
                return Duration.ofMillis(Math.round(elapsed * 1000));
            }
            // A copy needs a permit too, so the admitted share a solves a * (misses + a * copies) = capacity.
            double admitted = 2 * capacity / (misses + Math.sqrt(misses * misses + 4 * copies * capacity));
            elapsed += progress * (STEP - 1) / Math.min(1, admitted);
        }
    }
}
