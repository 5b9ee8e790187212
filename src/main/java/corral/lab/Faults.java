package corral.lab;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.HttpStatus;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Starts faults. The instances time their own, so a fault ends even if the lab dies first. */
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
    private final StringRedisTemplate redis;
    private final Map<Fault, Instant> ends = new ConcurrentHashMap<>();

    Faults(Fleet fleet, Traffic traffic, StringRedisTemplate redis) {
        this.fleet = fleet;
        this.traffic = traffic;
        this.redis = redis;
    }

    synchronized void start(Fault fault) {
        switch (fault) {
            case KILL -> {
                if (!fleet.whole() || ends.containsKey(Fault.KILL)) {
                    throw new Refusal(
                            HttpStatus.CONFLICT, "One kill at a time: wait until every instance is running again");
                }
                startEverywhere(fault);
            }
            case SLOW -> startEverywhere(fault);
            case FLUSH -> redis.delete(redis.keys("corral:*"));
            case INVENT -> traffic.startInventing(200, fault.duration);
        }
        ends.put(fault, Instant.now().plus(fault.duration));
    }

    private void startEverywhere(Fault fault) {
        String ticket = UUID.randomUUID().toString();
        fleet.up().forEach(instance -> instance.startFault(fault.id(), fault.duration, ticket));
    }

    synchronized void clear() {
        ends.clear();
        traffic.stopInventing();
        fleet.reconcile();
        fleet.up().forEach(Instance::clearFaults);
    }

    @Scheduled(fixedDelay = 500)
    void forgetFinished() {
        ends.values().removeIf(Instant.now()::isAfter);
        if (!fleet.whole()) {
            ends.remove(Fault.KILL);
        }
    }

    Status status(Fault fault) {
        return new Status(fault.id(), fault.title, fault.expect, ends.get(fault));
    }

    List<Status> statuses() {
        return Arrays.stream(Fault.values()).map(this::status).toList();
    }
}
