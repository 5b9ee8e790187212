package corral.lab;

import com.google.common.collect.EvictingQueue;
import corral.lab.load.Figures;
import java.time.Instant;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Records what the clients and Postgres saw in each of the last few minutes' seconds. */
@Component
class Monitor {

    private static final int SECONDS_KEPT = 300;

    /**
     * One second, ending {@code at}. A request counts in the second in which it was answered.
     *
     * @param queries aggregates that finished; null if Postgres did not answer
     * @param peakQueries the most that were seen running at once
     * @param notFound how many of the {@code invented} requests got a 404
     */
    record Sample(
            Instant at,
            String strategy,
            boolean instanceDown,
            boolean sending,
            long requests,
            long errors,
            long waited,
            double p50Millis,
            double p99Millis,
            long maxAgeSeconds,
            @Nullable Long queries,
            int peakQueries,
            long invented,
            long notFound) {}

    private final Traffic traffic;
    private final Postgres postgres;
    private final Fleet fleet;
    private final Queue<Sample> samples = EvictingQueue.create(SECONDS_KEPT);
    private final AtomicInteger peak = new AtomicInteger();
    private long finished;

    Monitor(Traffic traffic, Postgres postgres, Fleet fleet) {
        this.traffic = traffic;
        this.postgres = postgres;
        this.fleet = fleet;
        this.finished = postgres.finished();
    }

    /** A look once a second would miss most 300 ms queries. */
    @Scheduled(fixedDelay = 100)
    void watchQueries() {
        try {
            peak.accumulateAndGet(postgres.running(), Math::max);
        } catch (DataAccessException down) {
            // The second's sample shows the outage as a gap.
        }
    }

    @Scheduled(fixedRate = 1000, initialDelay = 1000)
    void sample() {
        Figures customers = traffic.drainCustomers();
        Figures invented = traffic.drainInvented();
        Sample sample = new Sample(
                Instant.now(),
                fleet.strategy(),
                !fleet.whole(),
                traffic.flow() != null,
                customers.count(),
                customers.errorCount(),
                customers.waited(),
                customers.p50().toNanos() / 1e6,
                customers.p99().toNanos() / 1e6,
                customers.maxAge().toSeconds(),
                newlyFinished(),
                peak.getAndSet(0),
                invented.count(),
                invented.errors().getOrDefault(404, 0L));
        synchronized (samples) {
            samples.add(sample);
        }
    }

    private @Nullable Long newlyFinished() {
        try {
            long before = finished;
            finished = postgres.finished();
            return Math.max(0, finished - before);
        } catch (DataAccessException down) {
            return null;
        }
    }

    List<Sample> since(Instant start) {
        synchronized (samples) {
            return samples.stream().filter(sample -> sample.at().isAfter(start)).toList();
        }
    }
}
