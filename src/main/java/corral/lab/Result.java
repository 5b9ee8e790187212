package corral.lab;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * What one scene measured.
 *
 * @param peakQueries the most aggregates seen running at once
 * @param busiestSecond the most that finished in one second
 * @param killed how many instances died
 */
record Result(
        String scene,
        long requests,
        long errors,
        long waited,
        double p99Millis,
        double maxMillis,
        long queries,
        int peakQueries,
        long busiestSecond,
        long maxAgeSeconds,
        int killed) {

    static final String COLUMNS = """
            waited: held for a query. queries: aggregates that Postgres finished. at once: the most running together.
            in 1 s: the most in one second. age s: the oldest price served. killed: instances that died.""";

    static String table(List<Result> results) {
        return "scene                   requests errors waited  p99 ms  max ms queries at once in 1 s age s killed\n"
                + results.stream().map(Result::row).collect(Collectors.joining("\n"));
    }

    private String row() {
        return String.format(
                Locale.ROOT,
                "%-23s %8d %6d %6d %7.1f %7.1f %7d %7d %6d %5d %6d",
                scene,
                requests,
                errors,
                waited,
                p99Millis,
                maxMillis,
                queries,
                peakQueries,
                busiestSecond,
                maxAgeSeconds,
                killed);
    }
}
