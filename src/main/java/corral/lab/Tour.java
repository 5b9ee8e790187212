package corral.lab;

import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/** Plays every scene in turn and then, however it ended, puts the fleet and the traffic back. */
@Component
class Tour implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Tour.class);

    /**
     * @param results one for each finished scene, so its size is the index of the scene being played
     * @param ending how the last tour ended; empty before then
     */
    record Progress(boolean running, List<Scene> scenes, List<Result> results, String ending) {}

    private final Stage stage;
    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Job job = new Job("tour");
    private volatile Progress progress = new Progress(false, Scene.ALL, List.of(), "");

    Tour(Stage stage, Fleet fleet, Traffic traffic, Faults faults) {
        this.stage = stage;
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
    }

    void start() {
        whenIdle(() -> {
            progress = new Progress(true, Scene.ALL, List.of(), "");
            job.start(this::play);
        });
    }

    /** Runs a control, unless it would spoil a tour's measurements. */
    synchronized void whenIdle(Runnable control) {
        if (progress.running()) {
            throw new Refusal(HttpStatus.CONFLICT, "A tour is running. Wait, or stop it with DELETE /api/tour");
        }
        control.run();
    }

    private void play() {
        List<Result> results = new ArrayList<>();
        String ending = "The tour failed.";
        try {
            traffic.stop();
            for (Scene scene : Scene.ALL) {
                results.add(stage.play(scene));
                progress = new Progress(true, Scene.ALL, List.copyOf(results), "");
            }
            stage.warm(Keys.HOT); // It expired during the last scenes.
            ending = "The tour is over.";
        } catch (InterruptedException stopped) {
            ending = "The tour was stopped.";
        } catch (RuntimeException e) {
            log.warn("The tour failed", e);
            ending = "The tour failed: " + e.getMessage() + ".";
        } finally {
            try {
                fleet.restore();
                traffic.startSteady();
                faults.clear();
                ending += " The configured settings are back.";
            } finally {
                progress = new Progress(false, Scene.ALL, List.copyOf(results), ending);
            }
        }
    }

    Progress progress() {
        return progress;
    }

    /** Returns once the settings are back. */
    void stop() {
        job.stop();
    }

    @Override
    public void close() {
        stop();
    }
}
