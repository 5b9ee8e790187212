package corral.lab;

import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClientException;

/**
 * Keeps every instance on the same settings. An instance forgets a switch when it restarts, and the lab kills
 * instances, so a switch is held here and applied again until it is undone or runs out.
 */
@Component
class Fleet implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Fleet.class);

    record Switch(Settings settings, Instant until) {}

    /** @param settings null while the instance is down */
    record Member(String name, @Nullable Settings settings) {}

    private final List<Instance> instances;
    private final Map<Instance, Instance.Status> statuses = new ConcurrentHashMap<>();
    private final Set<Instance> switched = new HashSet<>();
    private volatile @Nullable Switch held;

    Fleet(LabProperties lab) {
        this.instances = lab.instances().stream().map(Instance::new).toList();
    }

    /** One instance checks the change and completes it; the rest copy that one. */
    synchronized void hold(Settings change, Duration duration) {
        reconcile();
        Instance first = any();
        switched.add(first);
        held = new Switch(first.apply(change), Instant.now().plus(duration));
        reconcile();
    }

    /** Back to what each instance was configured with. */
    synchronized void restore() {
        held = null;
        reconcile();
    }

    @Scheduled(fixedDelay = 500)
    synchronized void reconcile() {
        if (held != null && held.until().isBefore(Instant.now())) {
            held = null;
        }
        for (Instance instance : instances) {
            try {
                instance.status()
                        .ifPresentOrElse(
                                status -> statuses.put(instance, corrected(instance, status)),
                                () -> statuses.remove(instance));
            } catch (RestClientException e) {
                log.warn("Could not switch {}; will try again: {}", instance.name(), e.getMessage());
            }
        }
    }

    private Instance.Status corrected(Instance instance, Instance.Status status) {
        Settings actual = status.cache().settings();
        if (held != null) {
            switched.add(instance);
            if (!actual.equals(held.settings())) {
                actual = instance.apply(held.settings());
            }
        } else if (switched.contains(instance)) {
            actual = instance.apply(status.life().configured());
            switched.remove(instance);
        }
        return new Instance.Status(
                status.life(), new Instance.Cache(actual, status.cache().strategies()));
    }

    List<Instance> up() {
        return instances.stream().filter(statuses::containsKey).toList();
    }

    Instance any() {
        return up().stream()
                .findFirst()
                .orElseThrow(() -> new Refusal(
                        HttpStatus.SERVICE_UNAVAILABLE,
                        "No instance is ready. Is the fleet running, with the demo profile?"));
    }

    boolean whole() {
        return statuses.size() == instances.size();
    }

    List<Member> members() {
        return instances.stream()
                .map(instance -> {
                    Instance.Status status = statuses.get(instance);
                    return new Member(
                            instance.name(),
                            status == null ? null : status.cache().settings());
                })
                .toList();
    }

    /** One entry for each running process; an instance that restarts gets a new one. */
    Set<String> lives() {
        return statuses.entrySet().stream()
                .map(entry ->
                        entry.getKey().name() + " " + entry.getValue().life().startedAt())
                .collect(Collectors.toSet());
    }

    /** The strategy in force, or several joined by "+" while the instances disagree. */
    String strategy() {
        return statuses.values().stream()
                .map(status -> Objects.toString(status.cache().settings().strategy()))
                .distinct()
                .sorted()
                .collect(Collectors.joining("+"));
    }

    List<String> strategies() {
        return statuses.values().stream()
                .findAny()
                .map(status -> status.cache().strategies())
                .orElse(List.of());
    }

    @Nullable
    Switch held() {
        return held;
    }

    @Override
    public void close() {
        restore();
    }
}
