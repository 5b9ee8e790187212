package corral.lab;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * A finished tour's results in words. Each figure and the winner come from the results, so a run that goes against
 * the lesson says so.
 *
 * @param verdict names the best of the scenes on the hot key
 * @param hotKey a sentence for each comparison on the hot key
 * @param jitter the comparison of the scenes on many keys
 */
record Findings(String verdict, List<String> hotKey, String jitter) {

    private static final Comparator<Result> BEST_FIRST = Comparator.comparingLong(Result::errors)
            .thenComparingLong(Result::waited)
            .thenComparingLong(Result::queries);

    /** @param results one for each of {@link Scene#ALL} */
    static Findings of(List<Result> results) {
        Result herd = results.get(Scene.ALL.indexOf(Scene.HERD));
        Result lock = results.get(Scene.ALL.indexOf(Scene.LOCK));
        Result stall = results.get(Scene.ALL.indexOf(Scene.LOCK_KILLED));
        Result xfetch = results.get(Scene.ALL.indexOf(Scene.XFETCH));
        Result cure = results.get(Scene.ALL.indexOf(Scene.LAYERED_KILLED));
        Result waves = results.get(Scene.ALL.indexOf(Scene.NO_JITTER));
        Result spread = results.get(Scene.ALL.indexOf(Scene.JITTER));
        return new Findings(
                verdict(List.of(herd, lock, stall, xfetch, cure), results),
                List.of(
                        "Under ttl, Postgres ran %s and %s; under lock it ran %d, and %s."
                                .formatted(queries(herd), waits(herd), lock.queries(), waits(lock)),
                        "Under xfetch, %s, for %s against lock's %d."
                                .formatted(waits(xfetch), queries(xfetch), lock.queries()),
                        "Under lock %s, %s; under layered %s, %s."
                                .formatted(kill(stall), waits(stall), kill(cure), waits(cure))),
                "Postgres's busiest second had %d queries without jitter and %d with it, out of %d and %d in all."
                        .formatted(waves.busiestSecond(), spread.busiestSecond(), waves.queries(), spread.queries()));
    }

    private static String verdict(List<Result> hot, List<Result> all) {
        Result best = hot.stream().min(BEST_FIRST).orElseThrow();
        List<String> winners = hot.stream()
                .filter(result -> BEST_FIRST.compare(result, best) == 0)
                .map(result -> Scene.ALL.get(all.indexOf(result)).strategy())
                .distinct()
                .toList();
        return "%s %s on the hot key: %s, for %s%s."
                .formatted(
                        String.join(" and ", winners),
                        winners.size() == 1 ? "wins" : "tie",
                        waits(best),
                        queries(best),
                        winners.size() == 1 && best.killed() > 0 ? ", although an instance was killed" : "");
    }

    private static String waits(Result result) {
        String waited = result.waited() == 0
                ? "no request waited"
                : "%d of %d requests waited up to %s"
                        .formatted(result.waited(), result.requests(), time(result.maxMillis()));
        return result.errors() == 0 ? waited : waited + " and " + result.errors() + " failed";
    }

    private static String kill(Result result) {
        return result.killed() > 0 ? "with the holder killed" : "(where the kill found no holder)";
    }

    private static String queries(Result result) {
        return result.queries() + (result.queries() == 1 ? " query" : " queries");
    }

    private static String time(double millis) {
        return millis < 1000 ? Math.round(millis) + " ms" : String.format(Locale.ROOT, "%.1f s", millis / 1000);
    }

    String text() {
        List<String> lines = new ArrayList<>(List.of(verdict, ""));
        lines.addAll(hotKey);
        lines.add(jitter);
        return String.join("\n", lines);
    }
}
