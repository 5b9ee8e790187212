package corral.cache.redis;

import com.google.common.base.Throwables;
import corral.cache.Condition;
import corral.cache.StoreException;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.lettuce.core.RedisCommandExecutionException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.springframework.data.redis.RedisConnectionFailureException;

/**
 * Stops requests from each paying a timeout while Redis is silent. An error reply, as from a full Redis, comes
 * quickly and leaves reads working, so it does not open the breaker.
 */
public final class RedisBreaker {

    private static final String UNREACHABLE = "unreachable";
    private static final String REFUSING = "refusing commands";

    private final Condition condition = new Condition("Redis");
    private final AtomicBoolean demoted = new AtomicBoolean();
    private final CircuitBreaker breaker = CircuitBreaker.of(
            "redis",
            CircuitBreakerConfig.custom()
                    .slidingWindowSize(3)
                    .minimumNumberOfCalls(3)
                    .failureRateThreshold(100)
                    .recordException(failure -> !isErrorReply(failure))
                    .waitDurationInOpenState(Duration.ofSeconds(1))
                    .permittedNumberOfCallsInHalfOpenState(1)
                    .writableStackTraceEnabled(false)
                    .build());

    <T> T call(Supplier<T> command) {
        try {
            T result = breaker.executeSupplier(command);
            if (condition.state().equals(UNREACHABLE)) {
                condition.recover();
            }
            return result;
        } catch (CallNotPermittedException open) {
            throw new StoreException(open);
        } catch (RuntimeException failure) {
            if (String.valueOf(Throwables.getRootCause(failure).getMessage()).contains("READONLY")) {
                demoted.set(true);
            }
            // One lost reply among good ones is not a change of state.
            if (isErrorReply(failure) || isOpen()) {
                condition.degrade(isErrorReply(failure) ? REFUSING : UNREACHABLE, failure);
            }
            throw new StoreException(failure);
        }
    }

    /** Only a write shows that a Redis which was full or read-only is well again. */
    void wrote() {
        demoted.set(false);
        condition.recover();
    }

    /** Whether the server has said, since the last call, that it is only a replica. */
    boolean foundReplica() {
        return demoted.getAndSet(false);
    }

    public Condition condition() {
        return condition;
    }

    public boolean isOpen() {
        return breaker.getState() != CircuitBreaker.State.CLOSED;
    }

    /** A refused login is an error reply too, but it leaves no connection to read on. */
    private static boolean isErrorReply(Throwable failure) {
        return !(failure instanceof RedisConnectionFailureException)
                && Throwables.getRootCause(failure) instanceof RedisCommandExecutionException;
    }
}
