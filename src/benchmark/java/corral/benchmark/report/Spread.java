package corral.benchmark.report;

import com.google.common.math.Quantiles;
import com.google.common.math.Stats;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;

/** The median and the range of repeated measurements. */
public record Spread(double median, double min, double max) {
    public static Spread of(Collection<? extends Number> values) {
        Stats stats = Stats.of(values);
        return new Spread(Quantiles.median().compute(values), stats.min(), stats.max());
    }

    /** Divides round by round, so that the machine's slow minutes cancel out. */
    public static Spread ofRatios(List<Double> above, List<Double> below) {
        return of(IntStream.range(0, above.size())
                .mapToObj(round -> above.get(round) / below.get(round))
                .toList());
    }

    @Override
    public String toString() {
        return min == max
                ? Table.text(median)
                : "%s (%s to %s)".formatted(Table.text(median), Table.text(min), Table.text(max));
    }
}
