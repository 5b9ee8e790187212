package corral.lab.load;

import java.util.Arrays;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Keys of unequal popularity: the key of rank r is asked for in proportion to 1 / r^skew. */
public final class Zipf {

    private final double[] runningTotals;

    public Zipf(int keys, double skew) {
        runningTotals = IntStream.rangeClosed(1, keys)
                .mapToDouble(rank -> Math.pow(rank, -skew))
                .toArray();
        Arrays.parallelPrefix(runningTotals, Double::sum);
    }

    /** Returns 0 for the most popular key. */
    public int draw(RandomGenerator random) {
        int found = Arrays.binarySearch(runningTotals, random.nextDouble(runningTotals[runningTotals.length - 1]));
        return found < 0 ? -found - 1 : found;
    }
}
