package corral.lab;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.dao.DataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClientException;

/** The console's controls. They take form fields, so that each is one short curl. POST does, DELETE undoes. */
@RestController
@RequestMapping("/api")
class ConsoleController {

    private static final Duration SWITCH_LASTS = Duration.ofMinutes(5);

    record State(
            Instant now,
            List<Fleet.Member> instances,
            List<String> strategies,
            Fleet.@Nullable Switch held,
            Traffic.@Nullable Flow traffic,
            List<Faults.Status> faults,
            Tour.Progress tour,
            List<Monitor.Sample> samples) {}

    private final Fleet fleet;
    private final Traffic traffic;
    private final Faults faults;
    private final Tour tour;
    private final Monitor monitor;

    ConsoleController(Fleet fleet, Traffic traffic, Faults faults, Tour tour, Monitor monitor) {
        this.fleet = fleet;
        this.traffic = traffic;
        this.faults = faults;
        this.tour = tour;
        this.monitor = monitor;
    }

    @GetMapping("/state")
    State state(@RequestParam(defaultValue = "10") int seconds) {
        Instant now = Instant.now();
        return new State(
                now,
                fleet.members(),
                fleet.strategies(),
                fleet.held(),
                traffic.flow(),
                faults.statuses(),
                tour.progress(),
                monitor.since(now.minusSeconds(seconds)));
    }

    @PostMapping("/settings")
    List<Fleet.Member> change(
            @RequestParam @Nullable String strategy,
            @RequestParam @Nullable String ttl,
            @RequestParam @Nullable Double jitter,
            @RequestParam @Nullable Boolean guard) {
        Settings change = new Settings(strategy, ttl, jitter, guard);
        if (change.equals(Settings.NO_CHANGE)) {
            throw new Refusal(
                    HttpStatus.BAD_REQUEST, "Send strategy, ttl, jitter or guard as form fields: -d strategy=lock");
        }
        tour.whenIdle(() -> fleet.hold(change, SWITCH_LASTS));
        return fleet.members();
    }

    @DeleteMapping("/settings")
    List<Fleet.Member> restore() {
        tour.whenIdle(fleet::restore);
        return fleet.members();
    }

    @PostMapping("/faults/{name}")
    Faults.Status startFault(@PathVariable String name) {
        Fault fault = oneOf(Fault.values(), "The fault", name);
        tour.whenIdle(() -> faults.start(fault));
        return faults.status(fault);
    }

    @DeleteMapping("/faults")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void clearFaults() {
        tour.whenIdle(faults::clear);
    }

    @PostMapping("/traffic")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void startTraffic(
            @RequestParam int rate,
            @RequestParam(defaultValue = "hot") String keys,
            @RequestParam(defaultValue = "10m") String duration) {
        tour.whenIdle(() -> traffic.start(rate, oneOf(Keys.values(), "keys", keys), parse(duration)));
    }

    @DeleteMapping("/traffic")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void stopTraffic() {
        tour.whenIdle(traffic::stop);
    }

    /** The service checks the settings, and its reason is passed on. */
    @ExceptionHandler
    ProblemDetail refusedByTheService(HttpClientErrorException.BadRequest e) {
        Map<?, ?> problem = e.getResponseBodyAs(Map.class);
        Object reason = problem == null ? null : problem.get("detail");
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.BAD_REQUEST, reason == null ? "The service refused these settings" : reason.toString());
    }

    @ExceptionHandler({RestClientException.class, DataAccessException.class})
    ProblemDetail unreachable(RuntimeException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_GATEWAY, e.getMessage());
    }

    private static <E extends Enum<E>> E oneOf(E[] choices, String what, String typed) {
        return Arrays.stream(choices)
                .filter(choice -> choice.name().equalsIgnoreCase(typed.strip()))
                .findAny()
                .orElseThrow(() -> new Refusal(
                        HttpStatus.BAD_REQUEST,
                        what + " must be one of " + Arrays.toString(choices).toLowerCase(Locale.ROOT)));
    }

    private static Duration parse(String duration) {
        try {
            return DurationStyle.detectAndParse(duration.replace(" ", ""), ChronoUnit.SECONDS);
        } catch (IllegalArgumentException e) {
            throw new Refusal(HttpStatus.BAD_REQUEST, "duration must look like 90s or 10m");
        }
    }
}
