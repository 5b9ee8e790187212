package corral.lab;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Everything that the console shows. It is read from memory, so no slow server can hold it up. */
@RestController
class StateController {

    record State(
            Instant now,
            List<Fleet.Member> instances,
            List<String> strategies,
            @Nullable Switch held,
            boolean asConfigured,
            List<String> outages,
            Traffic.@Nullable Flow traffic,
            Traffic.@Nullable Answer hotAnswer,
            long deadlineMillis,
            List<Faults.Status> faults,
            Tour.Progress tour,
            LabProperties.Links links,
            List<Marks.Mark> marks,
            List<Sample> samples) {}

    private final LabProperties lab;
    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Tour tour;
    private final Monitor monitor;
    private final Marks marks;
    private final Timeline timeline;

    StateController(
            LabProperties lab,
            Fleet fleet,
            Traffic traffic,
            Faults faults,
            Tour tour,
            Monitor monitor,
            Marks marks,
            Timeline timeline) {
        this.lab = lab;
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
        this.tour = tour;
        this.monitor = monitor;
        this.marks = marks;
        this.timeline = timeline;
    }

    @GetMapping("/api/state")
    State state(@RequestParam(defaultValue = "10") int seconds) {
        Instant now = Instant.now();
        Instant start = now.minusSeconds(seconds);
        return new State(
                now,
                fleet.members(),
                fleet.strategies(),
                fleet.held(),
                fleet.asConfigured(),
                monitor.outages(),
                traffic.flow(),
                traffic.hotAnswer(),
                lab.deadline().toMillis(),
                faults.statuses(),
                tour.progress(),
                lab.links(),
                marks.since(start),
                timeline.between(start, now));
    }
}
