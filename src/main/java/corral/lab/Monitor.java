package corral.lab;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Asks Postgres what it is running, and notices when it or Redis stops answering. */
@Component
class Monitor {

    private final Postgres postgres;
    private final Redis redis;
    private final Timeline timeline;
    private final Marks marks;
    private final Set<String> missedOnce = new ConcurrentSkipListSet<>();
    private final Set<String> outages = new ConcurrentSkipListSet<>();
    private @Nullable Long finished;

    Monitor(Postgres postgres, Redis redis, Timeline timeline, Marks marks) {
        this.postgres = postgres;
        this.redis = redis;
        this.timeline = timeline;
        this.marks = marks;
    }

    /** A look once a second would miss most 300 ms queries. */
    @Scheduled(fixedDelay = 100)
    void watchRunningQueries() {
        try {
            int running = postgres.running();
            timeline.at(Instant.now()).queriesRunning(running);
        } catch (DataAccessException down) {
            // countFinishedQueries reports the outage.
        }
    }

    /** Runs as each second begins, and counts for the one that has just ended. */
    @Scheduled(cron = "* * * * * *")
    void countFinishedQueries() {
        Second second = timeline.at(Instant.now().minusMillis(500));
        Long before = finished;
        try {
            finished = postgres.finished();
            if (before != null) {
                second.queriesFinished(Math.max(0, finished - before));
            }
        } catch (DataAccessException down) {
            finished = null;
        }
        report("Postgres", finished != null);
    }

    @Scheduled(fixedDelay = 1000)
    void watchRedis() {
        report("Redis", redis.answers());
    }

    /** It takes two misses in a row, because under a herd the lab itself can be too slow for one. */
    private void report(String server, boolean answers) {
        if (answers) {
            missedOnce.remove(server);
            outages.remove(server);
        } else if (!missedOnce.add(server)) {
            outages.add(server);
        }
        marks.stretch(server + " away", outages.contains(server));
    }

    /** The servers that are not answering the lab. */
    List<String> outages() {
        return List.copyOf(outages);
    }
}
