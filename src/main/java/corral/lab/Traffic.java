package corral.lab;

import corral.lab.load.Figures;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Response;
import corral.lab.load.Tally;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Every price request that the lab sends. All of it is capped and ends by itself. */
@Component
class Traffic implements AutoCloseable {

    static final int MAX_RATE = 1000;
    static final Duration MAX_DURATION = Duration.ofHours(1);

    private static final int MAX_IN_FLIGHT = 4000;
    private static final String HOT_PATH = "/prices/" + Keys.HOT_REGION;

    record Flow(int rate, Keys keys, Instant until) {}

    /** @param status the HTTP status, or 0 or less if there was no answer */
    record Answer(Instant at, int status, long ageSeconds, String cacheStatus, String body) {}

    private final LoadGenerator generator;
    private final Timeline timeline;
    private final int steadyRate;
    private final Job background = new Job("traffic");
    private final Job inventing = new Job("invented-regions");
    private volatile @Nullable Flow flow;
    private volatile @Nullable Answer hotAnswer;
    private volatile long hotAnswerDue = System.nanoTime();

    Traffic(LabProperties lab, Timeline timeline) {
        this.generator = new LoadGenerator(List.of(lab.prices()), MAX_IN_FLIGHT, lab.deadline());
        this.timeline = timeline;
        this.steadyRate = lab.rate();
    }

    void startSteady() {
        start(steadyRate, Keys.HOT, MAX_DURATION);
    }

    /** Replaces the background traffic. */
    synchronized void start(int rate, Keys keys, Duration duration) {
        background.start(() -> run(rate, keys, duration, response -> {}));
        flow = new Flow(rate, keys, Instant.now().plus(duration));
    }

    synchronized void stop() {
        background.stop();
        flow = null;
    }

    /** Sends traffic from the calling thread and returns what became of it. */
    Figures send(int rate, Keys keys, Duration duration) throws InterruptedException {
        Tally tally = new Tally();
        flow = new Flow(rate, keys, Instant.now().plus(duration));
        run(rate, keys, duration, tally);
        return tally.total();
    }

    private void run(int rate, Keys keys, Duration duration, Consumer<Response> listener) throws InterruptedException {
        generator.runWithListeners(rate, duration, keys.paths(), due -> {
            Second second = secondOf(due);
            second.requestDue();
            return listener.andThen(second::requestEnded).andThen(this::keepIfHot);
        });
    }

    /** Asks for regions that do not exist, each a new one. They count apart, because 404 is their right answer. */
    void startInventing(int rate, Duration duration) {
        inventing.start(() -> generator.runWithListeners(
                rate, duration, () -> "/prices/no-" + UUID.randomUUID(), due -> secondOf(due)::inventedRequestEnded));
    }

    void stopInventing() {
        inventing.stop();
    }

    private Second secondOf(long dueNanos) {
        return timeline.at(Instant.now().minusNanos(System.nanoTime() - dueNanos));
    }

    /** An old request that runs out of time must not replace a newer one's answer. */
    private void keepIfHot(Response response) {
        if (response.path().equals(HOT_PATH) && response.dueNanos() - hotAnswerDue > 0) {
            hotAnswerDue = response.dueNanos();
            hotAnswer = new Answer(
                    Instant.now(),
                    response.status(),
                    response.age().toSeconds(),
                    response.cacheStatus(),
                    response.body());
        }
    }

    /** The traffic's latest answer for the hot region. A request of the console's own would disturb the figures. */
    @Nullable
    Answer hotAnswer() {
        return hotAnswer;
    }

    @Nullable
    Flow flow() {
        Flow last = flow;
        return last != null && last.until().isAfter(Instant.now()) ? last : null;
    }

    @Override
    public void close() {
        stop();
        stopInventing();
        generator.close();
    }
}
