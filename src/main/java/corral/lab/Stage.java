package corral.lab;

import corral.lab.load.Figures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClientException;

/** Sets one scene up, plays it and measures it. */
@Component
class Stage {

    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final Duration VISIT = Duration.ofSeconds(1);

    private final LabProperties lab;
    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Postgres postgres;
    private final Timeline timeline;
    private volatile String waitingFor = "";

    Stage(LabProperties lab, Fleet fleet, Traffic traffic, Faults faults, Postgres postgres, Timeline timeline) {
        this.lab = lab;
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
        this.postgres = postgres;
        this.timeline = timeline;
    }

    Result play(Scene scene) throws InterruptedException {
        prepare(scene);
        int deaths = fleet.deaths();
        if (scene.kill()) {
            await("every instance to be ready", fleet::whole);
            faults.start(Fault.KILL);
            fleet.visit(VISIT);
        }

        Instant start = Instant.now();
        long finished = postgres.finished();
        Figures clients = traffic.send(
                scene.keys().rate(lab.rate()), scene.keys(), lab.tour().scene());
        long queries = postgres.finished() - finished;
        fleet.visit(VISIT);

        // The first second began before the scene did.
        List<Sample> seconds = timeline.between(start.plusSeconds(1), Instant.now());
        return new Result(
                scene.title(),
                clients.count(),
                clients.errorCount(),
                clients.waited(),
                clients.p99().toNanos() / 1e6,
                clients.max().toNanos() / 1e6,
                queries,
                seconds.stream()
                        .mapToInt(second -> Objects.requireNonNullElse(second.peakQueries(), 0))
                        .max()
                        .orElse(0),
                seconds.stream()
                        .mapToLong(second -> Objects.requireNonNullElse(second.queries(), 0L))
                        .max()
                        .orElse(0),
                clients.maxAge().toSeconds(),
                fleet.deaths() - deaths);
    }

    private void prepare(Scene scene) throws InterruptedException {
        faults.clear();
        await("every instance to be ready", fleet::whole);
        await("Postgres to be idle", () -> postgres.running() == 0);
        Switch held =
                fleet.hold(scene.settings(lab.tour().ttl()), lab.tour().scene().plus(PATIENCE));
        await("every instance to take the settings", () -> fleet.visit(VISIT) && fleet.whole());
        if (held.refusal() != null) {
            throw new IllegalStateException(held.refusal());
        }
        if (scene.startsEmpty()) {
            await("Redis to record an invalidation", () -> {
                fleet.any().invalidateAll();
                return true;
            });
        }
        warm(scene.keys());
    }

    /** Asks for every key and reaches every instance, so that what follows sees expiry and not a cold start. */
    void warm(Keys keys) throws InterruptedException {
        int rate = keys.rate(lab.rate());
        int requests = Math.max(keys.regions().size(), lab.instances().size());
        traffic.send(rate, keys, Duration.ofMillis((requests * 1000L + rate - 1) / rate));
    }

    /** What holds the scene up; empty if nothing does. */
    String waitingFor() {
        return waitingFor;
    }

    private void await(String what, BooleanSupplier condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        try {
            while (!holds(condition)) {
                waitingFor = what;
                if (Instant.now().isAfter(deadline)) {
                    throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + what);
                }
                Thread.sleep(100);
            }
        } finally {
            waitingFor = "";
        }
    }

    private static boolean holds(BooleanSupplier condition) {
        try {
            return condition.getAsBoolean();
        } catch (DataAccessException | RestClientException | Refusal serverAway) {
            return false;
        }
    }
}
