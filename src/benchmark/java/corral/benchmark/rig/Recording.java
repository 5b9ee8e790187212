package corral.benchmark.rig;

import static java.util.stream.Collectors.collectingAndThen;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import corral.lab.load.Figures;
import corral.lab.load.Response;
import corral.lab.load.Tally;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Queue;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Keeps the responses of one run. Each has its exact age, from its body, since the peers send no Age header. */
public final class Recording implements Consumer<Response> {
    private static final String COMPUTED_AT = "\"computedAt\":\"";

    private final long startNanos = System.nanoTime();
    private final Queue<Response> responses = new ConcurrentLinkedQueue<>();

    /** When the query behind a good answer started, by Postgres's clock, which is this machine's. */
    public static Instant computedAt(String body) {
        int from = body.indexOf(COMPUTED_AT) + COMPUTED_AT.length();
        return Instant.parse(body.substring(from, body.indexOf('"', from)));
    }

    @Override
    public void accept(Response response) {
        Duration age = response.ok() ? Duration.between(computedAt(response.body()), Instant.now()) : Duration.ZERO;
        responses.add(new Response(
                response.path(),
                response.dueNanos(),
                response.latency(),
                response.status(),
                response.cacheStatus(),
                age,
                ""));
    }

    public Figures figures() {
        return sum(responses);
    }

    public double percentThat(Predicate<Response> test) {
        return 100.0 * responses.stream().filter(test).count() / responses.size();
    }

    /** The p99 of the requests that were due in each slice of the run, by the slice's start. */
    public SortedMap<Duration, Duration> p99Every(Duration slice) {
        return responses.stream()
                .collect(groupingBy(
                        response -> slice.multipliedBy((response.dueNanos() - startNanos) / slice.toNanos()),
                        TreeMap::new,
                        collectingAndThen(toList(), some -> sum(some).p99())));
    }

    private static Figures sum(Collection<Response> some) {
        Tally tally = new Tally();
        some.forEach(tally);
        return tally.total();
    }
}
