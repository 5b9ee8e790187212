package corral.cache.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.internal.DependencyState;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;

/**
 * What is wrong with Redis, if anything. A refusal stands until the operation that was refused succeeds, so the state
 * is steady although other operations work. Silence opens a breaker, so that requests do not each pay a timeout.
 */
public final class RedisHealth {

    private static final String PROBE = "probe";
    private static final String MESSAGES = "messages";
    private static final String PINGS = "pings";
    private static final String PUBLISH = "publish";

    /** Replies that refuse every write, so that one accepted write shows them all to be over. */
    private static final Pattern NO_WRITES = Pattern.compile("OOM|READONLY|MISCONF|NOREPLICAS|LOADING|BUSY|DOWN");

    private final DependencyState state = new DependencyState("Redis");
    private final Map<String, String> refusals = new ConcurrentHashMap<>();
    private final AtomicBoolean foundReplica = new AtomicBoolean();
    private final CircuitBreaker breaker = CircuitBreaker.of(
            "redis",
            CircuitBreakerConfig.custom()
                    .slidingWindowSize(3)
                    .minimumNumberOfCalls(3)
                    .failureRateThreshold(100)
                    .waitDurationInOpenState(Duration.ofSeconds(1))
                    .permittedNumberOfCallsInHalfOpenState(1)
                    .build());
    private volatile boolean unreachable;

    public DependencyState state() {
        return state;
    }

    public boolean isBreakerOpen() {
        return unreachable || breaker.getState() != CircuitBreaker.State.CLOSED;
    }

    /** If it returns true, one of {@link #answered}, {@link #refused}, {@link #silent} or {@link #gaveUp} follows. */
    boolean allowsCommand() {
        return breaker.tryAcquirePermission();
    }

    void answered(Script script) {
        breaker.onSuccess(0, NANOSECONDS);
        if (unreachable || !refusals.isEmpty()) {
            unreachable = false;
            note(script.name(), "");
        }
    }

    /** An error reply comes quickly and may leave reads working, so it does not open the breaker. */
    void refused(Script script, String reply) {
        breaker.onSuccess(0, NANOSECONDS);
        unreachable = false;
        note(script.name(), reply);
    }

    void silent(Throwable failure) {
        breaker.onError(0, NANOSECONDS, failure);
        // One lost reply among good ones is not a change of state.
        if (breaker.getState() != CircuitBreaker.State.CLOSED) {
            cannotConnect(failure);
        }
    }

    /** The command ended in a way that says nothing about Redis's health, as when its keys were on several shards. */
    void gaveUp() {
        breaker.releasePermission();
    }

    synchronized void cannotConnect(Throwable failure) {
        unreachable = true;
        state.degrade("unreachable", DependencyState.rootOf(failure).toString());
    }

    void connected() {
        if (breaker.getState() != CircuitBreaker.State.CLOSED) {
            breaker.reset();
        }
    }

    /** @param refusal of a write that stores nothing, or empty if it was accepted */
    void probed(String refusal) {
        if (refusal.isEmpty()) {
            refusals.values().removeIf(reply -> NO_WRITES.matcher(reply).find());
        }
        note(PROBE, refusal);
    }

    void published(String refusal) {
        if (!refusal.isEmpty() || refusals.containsKey(PUBLISH)) {
            note(PUBLISH, refusal);
        }
    }

    /** Whether this instance's pings come back to it. */
    void heard(boolean pings) {
        note(PINGS, pings ? "" : "Messages do not arrive, so each read asks Redis whether its copy is current.");
    }

    void subscribed(String refusal) {
        note(MESSAGES, refusal);
    }

    /** Whether the server has said, since the last call, that it is only a replica. */
    boolean foundReplica() {
        return foundReplica.getAndSet(false);
    }

    private synchronized void note(String operation, String refusal) {
        if (refusal.isEmpty()) {
            refusals.remove(operation);
        } else {
            refusals.put(operation, refusal);
            foundReplica.compareAndSet(false, refusal.contains("READONLY"));
        }
        if (unreachable) {
            return;
        }
        refusals.entrySet().stream()
                .min(Map.Entry.comparingByKey((one, other) -> Boolean.compare(isMessages(one), isMessages(other))))
                .ifPresentOrElse(
                        worst -> state.degrade(
                                isMessages(worst.getKey()) ? "refusing messages" : "refusing commands",
                                worst.getValue()),
                        state::recover);
    }

    private static boolean isMessages(String operation) {
        return operation.equals(MESSAGES) || operation.equals(PINGS) || operation.equals(PUBLISH);
    }
}
