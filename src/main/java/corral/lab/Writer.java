package corral.lab;

import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClientException;

/** A writer who invalidates the hot region ten times a second. */
@Component
class Writer implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Writer.class);

    private static final Duration PERIOD = Duration.ofMillis(100);

    private final Fleet fleet;
    private final Job job = new Job("writer");

    Writer(Fleet fleet) {
        this.fleet = fleet;
    }

    void start(Duration duration) {
        Instant end = Instant.now().plus(duration);
        job.start(() -> {
            for (Instant began = Instant.now(); began.isBefore(end); began = Instant.now()) {
                try {
                    fleet.any().invalidate(Keys.HOT_REGION);
                } catch (RestClientException | Refusal e) {
                    log.debug("An invalidation failed, and the next takes its place", e);
                }
                Thread.sleep(Math.max(
                        0, Duration.between(Instant.now(), began.plus(PERIOD)).toMillis()));
            }
        });
    }

    /** Returns at once. An invalidation that is on its way still lands. */
    void stop() {
        job.interrupt();
    }

    @Override
    public void close() {
        job.stop();
    }
}
