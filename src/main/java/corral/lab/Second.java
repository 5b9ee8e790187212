package corral.lab;

import com.google.common.collect.Comparators;
import corral.lab.load.Response;
import java.time.Duration;
import java.time.Instant;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * The running totals of one second. A request is counted when it is due, so one whose answer never comes turns into
 * a failure by the clock alone, even if the load generator is too starved to report it.
 */
final class Second {

    private final Instant end;
    private final Duration deadline;
    private final Histogram micros = new Histogram(2);
    private long requests;
    private long good;
    private long waited;
    private long maxAgeSeconds;
    private long invented;
    private long notFound;
    private @Nullable Long queries;
    private @Nullable Integer peakQueries;

    Second(Instant end, Duration deadline) {
        this.end = end;
        this.deadline = deadline;
    }

    synchronized void requestDue() {
        requests++;
    }

    synchronized void requestEnded(Response response) {
        boolean answered = response.status() != Response.NO_ANSWER && response.status() != Response.NOT_SENT;
        micros.recordValue((answered ? response.latency() : deadline).toNanos() / 1000);
        if (response.ok()) {
            good++;
            waited += response.waited() ? 1 : 0;
            maxAgeSeconds = Math.max(maxAgeSeconds, response.age().toSeconds());
        }
    }

    synchronized void inventedRequestEnded(Response response) {
        invented++;
        notFound += response.status() == 404 ? 1 : 0;
    }

    synchronized void queriesFinished(long count) {
        queries = queries == null ? count : queries + count;
    }

    synchronized void queriesRunning(int count) {
        peakQueries = peakQueries == null ? count : Math.max(peakQueries, count);
    }

    synchronized Sample sample(Instant now, String strategy, boolean instanceDown) {
        long unanswered = requests - micros.getTotalCount();
        Duration waitedSoFar = Comparators.min(Duration.between(end, now), deadline);
        long pending = waitedSoFar.equals(deadline) ? 0 : unanswered;
        Histogram all = micros;
        if (unanswered > 0) {
            all = micros.copy();
            all.recordValueWithCount(waitedSoFar.toNanos() / 1000, unanswered);
        }
        return new Sample(
                end,
                strategy,
                instanceDown,
                requests > 0,
                requests,
                requests - good - pending,
                pending,
                waited,
                millis(all, 50),
                millis(all, 99),
                good == 0 ? null : maxAgeSeconds,
                queries,
                peakQueries,
                invented,
                notFound);
    }

    /** The histogram rounds up, which must not carry a figure past the deadline. */
    private double millis(Histogram histogram, double percentile) {
        return Math.min(histogram.getValueAtPercentile(percentile) / 1000.0, (double) deadline.toMillis());
    }
}
