package corral.lab;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One second, ending {@code at}. A request counts in the second in which it was due, however late its answer is.
 *
 * @param strategy the one in force, or several joined by "+" if it changed or the instances disagreed
 * @param errors requests that got an error, or no answer by their deadline
 * @param pending requests that have no answer yet and still have time
 * @param waited good answers that waited for a query
 * @param p99Millis counts a pending request at its wait so far, and an unanswered one at the deadline
 * @param maxAgeSeconds null if no price was served
 * @param queries aggregates that finished; null if Postgres could not be asked
 * @param peakQueries the most that were seen running at once; null likewise
 * @param notFound how many of the {@code invented} requests got a 404
 */
record Sample(
        Instant at,
        String strategy,
        boolean instanceDown,
        boolean sending,
        long requests,
        long errors,
        long pending,
        long waited,
        double p50Millis,
        double p99Millis,
        @Nullable Long maxAgeSeconds,
        @Nullable Long queries,
        @Nullable Integer peakQueries,
        long invented,
        long notFound) {}
