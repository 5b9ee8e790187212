package corral.cache.guard;

import corral.cache.CacheProperties;
import corral.cache.Condition;
import corral.cache.Guard;
import corral.cache.Switchboard;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadFullException;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.core.exception.AcquirePermissionCancelledException;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/**
 * A limiter, so that a cold cache cannot hand the database the whole traffic, and a circuit breaker, so that a
 * failing database is left alone. The limiter is outermost: the breaker never sees its refusals, and a query
 * that queued while the breaker opened is still turned away.
 */
public final class DatabaseGuard implements Guard {

    private static final Duration LONGEST_QUEUE = Duration.ofMillis(500);
    private static final Duration OPEN_FOR = Duration.ofSeconds(3);

    private final Switchboard switchboard;
    private final Bulkhead limiter;
    private final CircuitBreaker breaker = CircuitBreaker.of(
            "postgres",
            CircuitBreakerConfig.custom()
                    // Five failures in a row. A rate would let one bad key shut out all the healthy ones.
                    .slidingWindowSize(5)
                    .minimumNumberOfCalls(5)
                    .failureRateThreshold(100)
                    .waitDurationInOpenState(OPEN_FOR)
                    .permittedNumberOfCallsInHalfOpenState(1)
                    .writableStackTraceEnabled(false)
                    .build());
    private final Condition condition = new Condition("Postgres");
    private final LongAdder limiterRefusals = new LongAdder();
    private final LongAdder breakerRefusals = new LongAdder();

    public DatabaseGuard(CacheProperties properties, Switchboard switchboard) {
        this.switchboard = switchboard;
        this.limiter = Bulkhead.of(
                "postgres",
                BulkheadConfig.custom()
                        .maxConcurrentCalls(properties.maxConcurrentQueries())
                        .maxWaitDuration(LONGEST_QUEUE)
                        .writableStackTraceEnabled(false)
                        .build());
    }

    @Override
    public <T> T call(Supplier<T> query) {
        try {
            T result = switchboard.settings().guard()
                    ? limiter.executeSupplier(() -> breaker.executeSupplier(query))
                    : query.get();
            condition.recover();
            return result;
        } catch (BulkheadFullException | AcquirePermissionCancelledException full) {
            limiterRefusals.increment();
            throw new UnavailableException(Reason.BUSY);
        } catch (CallNotPermittedException open) {
            breakerRefusals.increment();
            throw new UnavailableException(Reason.BREAKER_OPEN, OPEN_FOR, null);
        } catch (RuntimeException failure) {
            condition.degrade("failing", failure);
            throw new UnavailableException(Reason.FAILED, Duration.ofSeconds(1), failure);
        }
    }

    public Condition condition() {
        return condition;
    }

    public boolean isBreakerOpen() {
        return switchboard.settings().guard() && breaker.getState() != CircuitBreaker.State.CLOSED;
    }

    public int limit() {
        return limiter.getMetrics().getMaxAllowedConcurrentCalls();
    }

    public int inUse() {
        return limit() - limiter.getMetrics().getAvailableConcurrentCalls();
    }

    public long limiterRefusals() {
        return limiterRefusals.sum();
    }

    public long breakerRefusals() {
        return breakerRefusals.sum();
    }
}
