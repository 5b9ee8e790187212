package corral.lab;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;

/** The console's controls. They take form fields, so that each is one short curl. POST does, DELETE undoes. */
@RestController
@RequestMapping("/api")
class ConsoleController {

    private static final Duration SWITCH_LASTS = Duration.ofMinutes(5);

    /** How long a control waits for the instances. After that it answers 202, and the lab keeps trying. */
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Tour tour;

    ConsoleController(Fleet fleet, Traffic traffic, Faults faults, Tour tour) {
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
        this.tour = tour;
    }

    @PostMapping("/settings")
    ResponseEntity<List<Fleet.Member>> change(
            @RequestParam @Nullable String strategy,
            @RequestParam @Nullable String ttl,
            @RequestParam @Nullable Double jitter,
            @RequestParam @Nullable Boolean guard) {
        Settings change = new Settings(strategy, ttl, jitter, guard);
        if (change.equals(Settings.NO_CHANGE)) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST, "Send strategy, ttl, jitter or guard as form fields: -d strategy=lock");
        }
        Switch held = tour.getWhenIdle(() -> fleet.hold(change, SWITCH_LASTS));
        HttpStatus status = tellTheInstances();
        if (held.refusal() != null) {
            throw new Refusal(HttpStatus.BAD_REQUEST, held.refusal());
        }
        return ResponseEntity.status(status).body(fleet.members());
    }

    @DeleteMapping("/settings")
    ResponseEntity<List<Fleet.Member>> restore() {
        tour.whenIdle(fleet::restore);
        return ResponseEntity.status(tellTheInstances()).body(fleet.members());
    }

    @PostMapping("/faults/{name}")
    ResponseEntity<Faults.Status> startFault(@PathVariable String name) {
        Fault fault = Typed.choice("The fault", name, Fault.values());
        tour.whenIdle(() -> faults.start(fault));
        return ResponseEntity.status(tellTheInstances()).body(faults.status(fault));
    }

    @DeleteMapping("/faults")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void clearFaults() {
        tour.whenIdle(faults::clear);
        fleet.visit(PATIENCE);
    }

    @PostMapping("/traffic")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void startTraffic(
            @RequestParam String rate,
            @RequestParam(defaultValue = "hot") String keys,
            @RequestParam(defaultValue = "10m") String duration) {
        tour.whenIdle(() -> traffic.start(
                Typed.wholeNumber("rate", rate, 1, Traffic.MAX_RATE),
                Typed.choice("keys", keys, Keys.values()),
                Typed.duration("duration", duration, ChronoUnit.SECONDS, Duration.ofSeconds(1), Traffic.MAX_DURATION)));
    }

    @DeleteMapping("/traffic")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void stopTraffic() {
        tour.whenIdle(traffic::stop);
    }

    @ExceptionHandler
    ProblemDetail refusedByTheService(RestClientResponseException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_GATEWAY, Refusal.reasonIn(e));
    }

    @ExceptionHandler(RestClientException.class)
    ProblemDetail instanceAway() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_GATEWAY, "The instance did not answer");
    }

    @ExceptionHandler(DataAccessException.class)
    ProblemDetail redisAway() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_GATEWAY, "Redis did not answer");
    }

    private HttpStatus tellTheInstances() {
        return fleet.visit(PATIENCE) ? HttpStatus.OK : HttpStatus.ACCEPTED;
    }
}
