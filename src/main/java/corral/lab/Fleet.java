package corral.lab;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;

/**
 * Keeps every instance on the same settings. An instance forgets a switch when it restarts, and the lab kills
 * instances, so a switch is held here and applied again until it is undone or runs out. Only {@link #visit} waits
 * for the instances.
 */
@Component
class Fleet implements Keeper.Owner, AutoCloseable {

    /**
     * @param settings as it last reported them; null while it is down
     * @param configured what it started with; null while it is down
     */
    record Member(
            String name,
            Keeper.Condition condition,
            @Nullable Settings settings,
            @Nullable Settings configured) {}

    /** Published when a process has gone. Instances are numbered from 1. */
    record Death(int instance) {}

    private final List<Keeper> keepers;
    private final Duration patience;
    private final Timeline timeline;
    private final ApplicationEventPublisher events;
    private final AtomicInteger deaths = new AtomicInteger();
    private volatile @Nullable Switch latest;

    Fleet(LabProperties lab, Timeline timeline, ApplicationEventPublisher events) {
        this.patience = lab.deadline();
        this.timeline = timeline;
        this.events = events;
        this.keepers = lab.instances().stream()
                .map(address -> new Keeper(new Instance(address, lab.deadline().dividedBy(2)), this))
                .toList();
        keepers.forEach(Keeper::start);
        visit(patience);
    }

    synchronized Switch hold(Settings change, Duration duration) {
        Switch before = held();
        Settings base = before != null
                ? before.settings()
                : reports().findFirst().orElseThrow(Fleet::noInstance).settings();
        Switch next = new Switch(
                base.with(change), Instant.now().plus(duration), before == null ? null : before.lastAccepted());
        latest = next;
        return next;
    }

    /** Back to what each instance was configured with. */
    synchronized void restore() {
        latest = null;
    }

    /** Passes an order to every running instance. */
    void order(Consumer<Instance> order) {
        keepers.forEach(keeper -> keeper.order(order));
    }

    /**
     * Brings switches and orders to the instances now, and not at the next regular visit.
     *
     * @return whether every running instance answered within the limit
     */
    @SuppressWarnings("FutureReturnValueIgnored") // a visit never fails
    boolean visit(Duration limit) {
        CountDownLatch visited = new CountDownLatch(1);
        CompletableFuture.allOf(keepers.stream().map(Keeper::visitNow).toArray(CompletableFuture<?>[]::new))
                .thenRun(visited::countDown);
        return Uninterruptibles.awaitUninterruptibly(visited, limit)
                && keepers.stream().noneMatch(keeper -> keeper.condition() == Keeper.Condition.SILENT);
    }

    Instance any() {
        return keepers.stream()
                .filter(keeper -> keeper.condition() == Keeper.Condition.READY)
                .findFirst()
                .orElseThrow(Fleet::noInstance)
                .instance;
    }

    boolean whole() {
        return keepers.stream().allMatch(keeper -> keeper.condition() == Keeper.Condition.READY);
    }

    /** Whether every instance that is running has last reported the settings that it was configured with. */
    boolean asConfigured() {
        return reports().findAny().isPresent()
                && reports()
                        .allMatch(
                                report -> report.settings().equals(report.life().configured()));
    }

    List<Member> members() {
        return keepers.stream()
                .map(keeper -> {
                    Keeper.Report report = keeper.report();
                    return new Member(
                            keeper.instance.name(),
                            keeper.condition(),
                            report == null ? null : report.settings(),
                            report == null ? null : report.life().configured());
                })
                .toList();
    }

    List<String> strategies() {
        return reports().findAny().map(Keeper.Report::strategies).orElse(List.of());
    }

    int deaths() {
        return deaths.get();
    }

    @Override
    public @Nullable Switch held() {
        Switch last = latest;
        return last == null ? null : last.inForce();
    }

    @Override
    public synchronized void changed() {
        timeline.recordFleet(
                Instant.now(),
                reports()
                        .map(report -> Objects.toString(report.settings().strategy()))
                        .collect(Collectors.toSet()),
                reports().count() < keepers.size());
    }

    @Override
    public void died(Keeper keeper) {
        deaths.incrementAndGet();
        events.publishEvent(new Death(keepers.indexOf(keeper) + 1));
    }

    private Stream<Keeper.Report> reports() {
        return keepers.stream().map(Keeper::report).filter(Objects::nonNull);
    }

    private static Refusal noInstance() {
        return new Refusal(
                HttpStatus.SERVICE_UNAVAILABLE, "No instance is ready. Is the fleet running, with the demo profile?");
    }

    @Override
    public void close() {
        restore();
        visit(patience);
        keepers.forEach(Keeper::stop);
    }
}
