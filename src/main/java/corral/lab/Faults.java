package corral.lab;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Starts faults and marks them. The instances time their own, so a fault ends even if the lab dies first. */
@Component
class Faults {

    /** @param until null unless the fault is on */
    record Status(
            String id,
            String title,
            String expect,
            @Nullable Instant until) {}

    private final Fleet fleet;
    private final Traffic traffic;
    private final Writer writer;
    private final Redis redis;
    private final Marks marks;
    private final Map<Fault, Instant> ends = new ConcurrentHashMap<>();

    Faults(Fleet fleet, Traffic traffic, Writer writer, Redis redis, Marks marks) {
        this.fleet = fleet;
        this.traffic = traffic;
        this.writer = writer;
        this.redis = redis;
        this.marks = marks;
    }

    void start(Fault fault) {
        Instant end = Instant.now().plus(fault.duration);
        switch (fault) {
            case KILL -> {
                if (!fleet.whole() || ends.putIfAbsent(Fault.KILL, end) != null) {
                    throw new Refusal(
                            HttpStatus.CONFLICT, "One kill at a time: wait until every instance is running again");
                }
                startEverywhere(fault, end);
                return; // It is marked when an instance dies of it.
            }
            case SLOW -> startEverywhere(fault, end);
            case FLUSH -> redis.flush();
            case INVENT -> traffic.startInventing(200, fault.duration);
            case WRITER -> writer.start(fault.duration);
            case INVALIDATE -> fleet.any().invalidateAll();
            case REFRESH -> fleet.any().refreshAll();
        }
        if (fault.duration.isZero()) {
            marks.moment(fault.mark);
        } else {
            ends.put(fault, end);
            marks.stretch(fault.mark, true);
        }
    }

    private void startEverywhere(Fault fault, Instant end) {
        String ticket = UUID.randomUUID().toString();
        fleet.order(instance -> {
            Duration left = Duration.between(Instant.now(), end);
            if (!left.isNegative()) {
                instance.startFault(fault.id(), left, ticket);
            }
        });
    }

    void clear() {
        ends.keySet().forEach(this::forget);
        traffic.stopInventing();
        writer.stop();
        fleet.order(Instance::clearFaults);
    }

    @EventListener
    void markDeath(Fleet.Death death) {
        boolean killed = ends.remove(Fault.KILL) != null;
        marks.moment("#" + death.instance() + " " + (killed ? Fault.KILL.mark : "went down"));
    }

    @Scheduled(fixedDelay = 200)
    void forgetFinished() {
        ends.forEach((fault, end) -> {
            if (Instant.now().isAfter(end)) {
                forget(fault);
            }
        });
    }

    private void forget(Fault fault) {
        ends.remove(fault);
        marks.stretch(fault.mark, false);
    }

    Status status(Fault fault) {
        return new Status(fault.id(), fault.title, fault.expect, ends.get(fault));
    }

    List<Status> statuses() {
        return Arrays.stream(Fault.values()).map(this::status).toList();
    }
}
