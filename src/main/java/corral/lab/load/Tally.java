package corral.lab.load;

import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;

/** Adds responses up, in total and by interval. Any thread may use it. */
public final class Tally implements Consumer<Response> {

    private final Sums total = new Sums();
    private Sums interval = new Sums();

    @Override
    public synchronized void accept(Response response) {
        total.add(response);
        interval.add(response);
    }

    /** Every response so far. */
    public synchronized Figures total() {
        return total.figures();
    }

    /** The responses that arrived since the previous call. */
    public synchronized Figures interval() {
        Figures figures = interval.figures();
        interval = new Sums();
        return figures;
    }

    private static final class Sums {
        private final Histogram micros = new Histogram(3);
        private final Map<Integer, Long> errors = new TreeMap<>();
        private long count;
        private long good;
        private long waited;
        private Duration ages = Duration.ZERO;
        private Duration maxAge = Duration.ZERO;

        void add(Response response) {
            count++;
            if (response.status() != Response.NOT_SENT) {
                micros.recordValue(response.latency().toNanos() / 1000);
            }
            if (response.waited()) {
                waited++;
            }
            if (response.ok()) {
                good++;
                ages = ages.plus(response.age());
                maxAge = response.age().compareTo(maxAge) > 0 ? response.age() : maxAge;
            } else {
                errors.merge(response.status(), 1L, Long::sum);
            }
        }

        Figures figures() {
            return new Figures(
                    count,
                    Collections.unmodifiableMap(new TreeMap<>(errors)),
                    waited,
                    percentile(50),
                    percentile(99),
                    percentile(99.9),
                    percentile(100),
                    ages.dividedBy(Math.max(1, good)),
                    maxAge);
        }

        private Duration percentile(double percentile) {
            return Duration.ofNanos(micros.getValueAtPercentile(percentile) * 1000);
        }
    }
}
