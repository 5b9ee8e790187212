package corral.benchmark.freshness;

import com.google.common.base.Stopwatch;
import corral.benchmark.freshness.Scoreboard.Count;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.report.Spread;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Servers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;

/** Promises 29 and 31 on real servers: every read is judged against the writes that had returned, through each trouble. */
public final class FreshnessCheck {
    private static final long LEAST_READS = 1_000_000;

    private FreshnessCheck() {}

    /** It goes through every trouble, again and again until it has run this long and has a million reads. */
    public static void run(Servers servers, Duration length, long seed, Report report) {
        Progress.say("Starting three instances that read and write, to look for old answers");
        Random random = new Random(seed);
        Map<Trouble, Map<Count, Long>> totals = new EnumMap<>(Trouble.class);
        try (Office office = new Office(servers)) {
            Stopwatch clock = Stopwatch.createStarted();
            do {
                List<Trouble> deck = new ArrayList<>(List.of(Trouble.values()));
                Collections.shuffle(deck, random);
                deck.forEach(trouble -> endure(office, trouble, random, totals));
                // A fleet that has stopped reading must not keep this going for ever.
            } while (clock.elapsed().compareTo(length) < 0
                    || (office.board.total(Count.READS) < LEAST_READS
                            && clock.elapsed().toMinutes() < 15));
            Table table = report.table(
                    "Reads against the writes that had returned",
                    "Trouble",
                    "Reads",
                    "Writes",
                    "Writes not recorded",
                    "Old, without Redis and within a second",
                    "Old otherwise",
                    "Failed calls");
            totals.forEach((trouble, counts) -> table.row(
                    Stream.concat(Stream.of(trouble), counts.values().stream()).toArray()));
            report.atLeast("Reads checked", LEAST_READS, Spread.of(List.of((double) office.board.total(Count.READS))));
            report.atMost("Old answers outside promise 31's bound", 0, (double) office.board.total(Count.OLD_ANSWERS));
            report.atMost("Calls that failed", 0, (double) office.board.total(Count.FAILED_CALLS));
        }
    }

    private static void endure(Office office, Trouble trouble, Random random, Map<Trouble, Map<Count, Long>> totals) {
        Duration lasts = Duration.ofSeconds(random.nextInt(3, 9));
        Progress.say("  %s, for %d s".formatted(trouble, lasts.toSeconds()));
        Map<Count, Long> counts = totals.computeIfAbsent(trouble, absent -> new EnumMap<>(Count.class));
        Stream.of(Count.values()).forEach(what -> counts.merge(what, -office.board.total(what), Long::sum));
        office.endure(trouble, random.nextInt(Scoreboard.INSTANCES), lasts);
        office.endure(Trouble.NONE, 0, Duration.ofSeconds(2));
        Stream.of(Count.values()).forEach(what -> counts.merge(what, office.board.total(what), Long::sum));
        office.complaints().forEach(Progress::say);
    }
}
