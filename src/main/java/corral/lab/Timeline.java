package corral.lab;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.stereotype.Component;

/** The last five minutes, second by second, with the strategy that was in force in each. */
@Component
class Timeline {

    static final Duration KEPT = Duration.ofMinutes(5);

    private record FleetState(Set<String> strategies, boolean instanceDown) {}

    private final Duration deadline;
    private final NavigableMap<Instant, Second> secondsByEnd = new TreeMap<>();
    private final NavigableMap<Instant, FleetState> fleetChanges = new TreeMap<>();

    Timeline(LabProperties lab) {
        this.deadline = lab.deadline();
    }

    /** The second that holds this moment. */
    synchronized Second at(Instant moment) {
        secondsByEnd.headMap(moment.minus(KEPT)).clear();
        return secondsByEnd.computeIfAbsent(
                moment.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1), end -> new Second(end, deadline));
    }

    synchronized void recordFleet(Instant now, Set<String> strategies, boolean instanceDown) {
        FleetState state = new FleetState(strategies, instanceDown);
        if (fleetChanges.isEmpty() || !fleetChanges.lastEntry().getValue().equals(state)) {
            fleetChanges.headMap(lastChangeBy(now.minus(KEPT))).clear();
            fleetChanges.put(now, state);
        }
    }

    /** The whole seconds that ended after {@code start}, as they stand {@code now}. */
    synchronized List<Sample> between(Instant start, Instant now) {
        List<Sample> samples = new ArrayList<>();
        secondsByEnd.headMap(now, true).forEach((end, second) -> {
            if (end.isAfter(start)) {
                Collection<FleetState> states = fleetChanges
                        .subMap(lastChangeBy(end.minusSeconds(1)), end)
                        .values();
                String strategy = states.stream()
                        .flatMap(state -> state.strategies().stream())
                        .distinct()
                        .sorted()
                        .collect(Collectors.joining("+"));
                samples.add(second.sample(now, strategy, states.stream().anyMatch(FleetState::instanceDown)));
            }
        });
        return samples;
    }

    private Instant lastChangeBy(Instant moment) {
        return Objects.requireNonNullElse(fleetChanges.floorKey(moment), Instant.MIN);
    }
}
