package corral.benchmark.soak;

import com.google.common.collect.Comparators;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Recording;
import corral.lab.load.Response;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Checks every answer against Postgres's own timestamp in its body, and not against what the cache claims. */
final class Audit implements Consumer<Response> {
    static final String INVENTED = "/prices/invented-";

    /** Marks the requests to the instance that gets killed. Every other request must be answered. */
    static final String TO_MORTAL = "?mortal";

    /** computedAt is cut to milliseconds, and two clocks are read one after the other. */
    private static final Duration CLOCK_SLACK = Duration.ofMillis(50);

    private final Multiset<AgeLimits.Kind> answers = EnumMultiset.create(AgeLimits.Kind.class);
    private final Map<AgeLimits.Kind, Duration> oldest = new EnumMap<>(AgeLimits.Kind.class);
    private final Multiset<Integer> statuses = TreeMultiset.create();
    private long understated;
    private long wrong;
    private Set<Fault> faults = Set.of();

    /** The faults that can excuse a failure, from now until the next round. */
    synchronized void expect(Set<Fault> next) {
        faults = next;
    }

    @Override
    public synchronized void accept(Response response) {
        statuses.add(response.status());
        boolean invented = response.path().startsWith(INVENTED);
        boolean possible =
                switch (response.status()) {
                    case 200 -> !invented;
                    case 404 -> invented;
                    case 503 -> !Collections.disjoint(faults, Fault.OF_POSTGRES);
                    case Response.NO_ANSWER ->
                        response.path().endsWith(TO_MORTAL) && !Collections.disjoint(faults, Fault.FATAL);
                    default -> false;
                };
        if (!possible) {
            // The first, and ever fewer after it.
            if (Long.bitCount(++wrong) == 1) {
                Progress.say("  wrong response %d: %s".formatted(wrong, response));
            }
        } else if (response.ok()) {
            checkAge(response);
        }
    }

    private void checkAge(Response response) {
        Instant asked = Instant.now().minusNanos(System.nanoTime() - response.dueNanos());
        Instant computedAt = Recording.computedAt(response.body());
        AgeLimits.Kind kind = AgeLimits.Kind.of(response.cacheStatus());
        answers.add(kind);
        // Up to its arrival here, which can only count against the service.
        oldest.merge(kind, Duration.between(computedAt, asked.plus(response.latency())), Comparators::max);
        // The header is rounded down to seconds, and was written some time after the request was sent.
        if (Duration.between(computedAt, asked).minus(CLOCK_SLACK).toSeconds()
                > response.age().toSeconds()) {
            understated++;
        }
    }

    synchronized void judge(Report report) {
        Table byStatus = report.table("Responses", "Status", "Count");
        statuses.forEachEntry((status, count) -> byStatus.row(status == Response.NO_ANSWER ? "none" : status, count));
        Table byKind = report.table("Answers", "Kind", "Count");
        answers.forEachEntry((kind, count) -> {
            byKind.row(kind.toString(), count);
            report.atMost(
                    "Oldest answer in s, " + kind,
                    Patient.LIMITS.of(kind).toMillis() / 1e3,
                    oldest.get(kind).toMillis() / 1e3);
        });
        report.atMost("Answers older than their Age header", 0, (double) understated);
        report.atMost("Wrong statuses, and failures that the round's faults do not excuse", 0, (double) wrong);
    }
}
