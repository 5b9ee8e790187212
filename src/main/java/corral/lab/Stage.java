package corral.lab;

import com.google.common.collect.Sets;
import corral.lab.load.Figures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.springframework.stereotype.Component;

/** Sets one scene up, plays it and measures it. */
@Component
class Stage {

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final LabProperties lab;
    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Postgres postgres;
    private final Monitor monitor;

    Stage(LabProperties lab, Fleet fleet, Traffic traffic, Faults faults, Postgres postgres, Monitor monitor) {
        this.lab = lab;
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
        this.postgres = postgres;
        this.monitor = monitor;
    }

    Result play(Scene scene) throws InterruptedException {
        prepare(scene);
        if (scene.kill()) {
            faults.start(Fault.KILL);
        }

        Set<String> lives = fleet.lives();
        Instant start = Instant.now();
        long finished = postgres.finished();
        Figures clients = traffic.send(
                scene.keys().rate(lab.rate()), scene.keys(), lab.tour().scene());
        long queries = postgres.finished() - finished;
        fleet.reconcile();

        // The first sample began before the scene did.
        List<Monitor.Sample> seconds = monitor.since(start.plusSeconds(1));
        return new Result(
                scene.title(),
                clients.count(),
                clients.errorCount(),
                clients.waited(),
                clients.p99().toNanos() / 1e6,
                clients.max().toNanos() / 1e6,
                queries,
                seconds.stream().mapToInt(Monitor.Sample::peakQueries).max().orElse(0),
                seconds.stream()
                        .mapToLong(second -> Objects.requireNonNullElse(second.queries(), 0L))
                        .max()
                        .orElse(0),
                clients.maxAge().toSeconds(),
                Sets.difference(lives, fleet.lives()).size());
    }

    private void prepare(Scene scene) throws InterruptedException {
        faults.clear();
        await("every instance to be ready", fleet::whole);
        await("Postgres to finish its queries", () -> postgres.running() == 0);
        fleet.hold(scene.settings(lab.tour().ttl()), lab.tour().scene().plus(PATIENCE));
        if (scene.startsEmpty()) {
            for (String region : scene.keys().regions) {
                await("Redis to record an invalidation", () -> fleet.any().invalidate(region));
            }
        }
        warm(scene.keys());
    }

    /** Asks for every key and reaches every instance, so that what follows sees expiry and not a cold start. */
    void warm(Keys keys) throws InterruptedException {
        int rate = keys.rate(lab.rate());
        int requests = Math.max(keys.regions.size(), lab.instances().size());
        traffic.send(rate, keys, Duration.ofMillis((requests * 1000L + rate - 1) / rate));
    }

    private static void await(String what, BooleanSupplier condition) throws InterruptedException {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!condition.getAsBoolean()) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + what);
            }
            Thread.sleep(100);
        }
    }
}
