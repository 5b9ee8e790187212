package corral.lab;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Plays every scene in turn and then, however it ended, puts the fleet and the traffic back. */
@Component
class Tour implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Tour.class);

    /**
     * @param results one for each finished scene, so its size is the index of the scene being played
     * @param waitingFor what holds that scene up; empty if nothing does
     * @param ending how the last tour ended; empty before then
     * @param findings null until every scene has been played
     */
    record Progress(
            boolean running,
            List<Scene> scenes,
            List<Result> results,
            String waitingFor,
            String ending,
            @Nullable Findings findings) {}

    private record Played(boolean running, List<Result> results, String ending) {}

    private final Stage stage;
    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Job job = new Job("tour");

    /** Controls share it, so that a slow one holds up no other. Starting a tour takes it alone. */
    private final ReadWriteLock controls = new ReentrantReadWriteLock();

    private volatile Played played = new Played(false, List.of(), "");

    Tour(Stage stage, Fleet fleet, Traffic traffic, Faults faults) {
        this.stage = stage;
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
    }

    void start() {
        controls.writeLock().lock();
        try {
            refuseIfRunning();
            played = new Played(true, List.of(), "");
            job.start(this::play);
        } finally {
            controls.writeLock().unlock();
        }
    }

    /** Runs a control, unless it would spoil a tour's measurements. */
    <T> T getWhenIdle(Supplier<T> control) {
        controls.readLock().lock();
        try {
            refuseIfRunning();
            return control.get();
        } finally {
            controls.readLock().unlock();
        }
    }

    void whenIdle(Runnable control) {
        getWhenIdle(() -> {
            control.run();
            return true;
        });
    }

    private void refuseIfRunning() {
        if (played.running()) {
            throw new Refusal(HttpStatus.CONFLICT, "A tour is running. Wait, or stop it with DELETE /api/tour");
        }
    }

    private void play() {
        List<Result> results = new ArrayList<>();
        String ending = "The tour failed.";
        try {
            traffic.stop();
            for (Scene scene : Scene.ALL) {
                results.add(stage.play(scene));
                played = new Played(true, List.copyOf(results), "");
            }
            stage.warm(Keys.HOT); // It expired during the last scenes.
            ending = "The tour is over.";
        } catch (InterruptedException stopped) {
            ending = "The tour was stopped.";
        } catch (DataAccessException e) {
            ending = "The tour failed: Postgres stopped answering.";
        } catch (RuntimeException e) {
            log.warn("The tour failed", e);
            ending = "The tour failed: " + e.getMessage() + ".";
        } finally {
            try {
                fleet.restore();
                traffic.startSteady();
                faults.clear();
                fleet.visit(Duration.ofSeconds(2));
            } finally {
                played = new Played(false, List.copyOf(results), ending);
            }
        }
    }

    Progress progress() {
        Played now = played;
        Findings findings = now.results().size() == Scene.ALL.size() ? Findings.of(now.results()) : null;
        return new Progress(now.running(), Scene.ALL, now.results(), stage.waitingFor(), now.ending(), findings);
    }

    /** Returns once the instances have been told to go back to their settings. */
    void stop() {
        job.stop();
    }

    @Override
    public void close() {
        stop();
    }
}
