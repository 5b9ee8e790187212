package corral.lab;

import corral.lab.load.Figures;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Tally;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Every price request that the lab sends. All of it is capped and ends by itself. */
@Component
class Traffic implements AutoCloseable {

    static final int MAX_RATE = 1000;
    static final Duration MAX_DURATION = Duration.ofHours(1);

    record Flow(int rate, Keys keys, Instant until) {}

    private final LoadGenerator generator;
    private final int steadyRate;
    private final Job background = new Job("traffic");
    private final Job inventing = new Job("invented-regions");
    private final Tally customers = new Tally();
    private final Tally invented = new Tally();
    private volatile @Nullable Flow flow;

    Traffic(LabProperties lab) {
        this.generator = new LoadGenerator(List.of(lab.prices()));
        this.steadyRate = lab.rate();
    }

    void startSteady() {
        start(steadyRate, Keys.HOT, MAX_DURATION);
    }

    /** Replaces the background traffic. */
    void start(int rate, Keys keys, Duration duration) {
        if (rate < 1 || rate > MAX_RATE) {
            throw new Refusal(HttpStatus.BAD_REQUEST, "rate must be 1 to " + MAX_RATE + " requests per second");
        }
        if (duration.compareTo(Duration.ofSeconds(1)) < 0 || duration.compareTo(MAX_DURATION) > 0) {
            throw new Refusal(HttpStatus.BAD_REQUEST, "duration must be 1s to " + MAX_DURATION.toMinutes() + "m");
        }
        background.start(() -> send(rate, keys, duration));
    }

    void stop() {
        background.stop();
    }

    /** Sends traffic from the calling thread and returns what became of it. */
    Figures send(int rate, Keys keys, Duration duration) throws InterruptedException {
        Tally tally = new Tally();
        flow = new Flow(rate, keys, Instant.now().plus(duration));
        try {
            generator.run(rate, duration, keys.paths(), tally.andThen(customers));
        } finally {
            flow = null;
        }
        return tally.total();
    }

    /** Asks for regions that do not exist, each a new one, beside the other traffic. */
    void startInventing(int rate, Duration duration) {
        inventing.start(() -> generator.run(rate, duration, () -> "/prices/no-" + UUID.randomUUID(), invented));
    }

    void stopInventing() {
        inventing.stop();
    }

    /** What requests for real regions got since the previous call. */
    Figures drainCustomers() {
        return customers.interval();
    }

    /** The same for invented regions, kept apart because their 404s are the right answer. */
    Figures drainInvented() {
        return invented.interval();
    }

    @Nullable
    Flow flow() {
        return flow;
    }

    @Override
    public void close() {
        stop();
        stopInventing();
        generator.close();
    }
}
