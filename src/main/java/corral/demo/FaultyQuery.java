package corral.demo;

import corral.cache.Cache;
import corral.cache.UnavailableException;
import corral.postgres.Queries;
import corral.prices.Body;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Profile;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Component;

/** The price query, with two ways to go wrong on request. Each ends by itself. */
@Component
@Primary
@Profile("demo")
class FaultyQuery implements Cache.Loader<Body> {

    private static final Logger log = LoggerFactory.getLogger(FaultyQuery.class);

    /** What a shell reports for a process that got SIGKILL. */
    private static final int KILLED = 137;

    private record Kill(String ticket, Instant until) {
        static final Kill NONE = new Kill("", Instant.MIN);
    }

    private final Cache.Loader<Body> query;
    private final Queries queries;
    private final StringRedisTemplate redis;
    private volatile Kill kill = Kill.NONE;
    private volatile Instant slowUntil = Instant.MIN;

    FaultyQuery(@Qualifier("priceQuery") Cache.Loader<Body> query, Queries queries, StringRedisTemplate redis) {
        this.query = query;
        this.queries = queries;
        this.redis = redis;
    }

    @Override
    public @Nullable Body load(String region) {
        if (Instant.now().isBefore(slowUntil)) {
            try {
                queries.run("SELECT pg_sleep(2)");
            } catch (DataAccessException e) {
                throw new UnavailableException(UnavailableException.Reason.FAILED, e);
            }
        }
        Body body = query.load(region);
        if (drawsTheKill()) {
            log.warn("Fault: dying in the middle of recomputing {}", region);
            die();
        }
        return body;
    }

    /** Every instance is given the same ticket, and only the first to claim it dies. */
    private boolean drawsTheKill() {
        Kill armed = kill;
        if (Instant.now().isAfter(armed.until())) {
            return false;
        }
        kill = Kill.NONE;
        return Boolean.TRUE.equals(
                redis.opsForValue().setIfAbsent("corral-demo:kill:" + armed.ticket(), "", FaultsEndpoint.LONGEST));
    }

    /**
     * No shutdown hook or finally block runs, so a lock or a lease stays in Redis. On its own, halt would first
     * freeze the process for 300 ms with its connections open, which is another fault than a kill.
     */
    private static void die() {
        try {
            new ProcessBuilder("sh", "-c", "kill -9 " + ProcessHandle.current().pid())
                    .start()
                    .onExit()
                    .join();
        } catch (IOException e) {
            log.debug("No shell here to send SIGKILL", e);
        }
        Runtime.getRuntime().halt(KILLED);
    }

    void killWithin(Duration duration, String ticket) {
        kill = new Kill(ticket, Instant.now().plus(duration));
    }

    void slowFor(Duration duration) {
        slowUntil = Instant.now().plus(duration);
    }

    void clear() {
        kill = Kill.NONE;
        slowUntil = Instant.MIN;
    }
}
