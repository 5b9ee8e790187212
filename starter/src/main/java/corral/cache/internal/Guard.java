package corral.cache.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.CacheProperties;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A limiter, so that a cold cache cannot hand its source the whole traffic, and a circuit breaker, so that a failing
 * source is left alone. The limiter is outermost: the breaker never sees its refusals, and a load that queued while
 * the breaker opened is still turned away.
 */
public final class Guard {

    /** An outage that the loader ran into. A caller who is left with nothing to serve gets the cause. */
    static final class LoaderFailure extends UnavailableException {
        final RuntimeException thrown;

        LoaderFailure(RuntimeException thrown) {
            super(Reason.FAILED, thrown);
            this.thrown = thrown;
        }
    }

    private static final Duration LONGEST_QUEUE = Duration.ofMillis(500);
    private static final Duration OPEN_FOR = Duration.ofSeconds(3);

    private final int limit;
    private final Semaphore permits;
    private final CircuitBreaker breaker;
    private final Predicate<Throwable> isOutage;
    private final Condition condition;
    private final Counts counts;
    private volatile @Nullable RuntimeException lastFailure;

    Guard(String cache, CacheProperties properties, Predicate<Throwable> isOutage, Counts counts) {
        this.limit = properties.maxConcurrentQueries();
        this.permits = new Semaphore(limit, true);
        this.isOutage = isOutage;
        this.counts = counts;
        this.condition = new Condition("The source of cache '" + cache + "'");
        this.breaker = CircuitBreaker.of(
                cache,
                CircuitBreakerConfig.custom()
                        .slidingWindowSize(properties.breakerThreshold())
                        .minimumNumberOfCalls(properties.breakerThreshold())
                        .failureRateThreshold(100)
                        .waitDurationInOpenState(OPEN_FOR)
                        .permittedNumberOfCallsInHalfOpenState(1)
                        // A probe that hangs must not keep the breaker from sending another.
                        .maxWaitDurationInHalfOpenState(properties.waitLimit())
                        .build());
    }

    /**
     * Runs the load. A refusal or an outage is an {@link UnavailableException}, and any other exception passes.
     *
     * @param nested whether this thread is inside another load, whose permit then covers this one
     */
    <T> T call(KeyState<?> state, boolean enabled, boolean nested, Supplier<T> load) {
        if (!enabled || nested) {
            return run(state, null, load);
        }
        if (!acquire()) {
            counts.limiterRefusals.increment();
            throw new UnavailableException(Reason.BUSY);
        }
        try {
            if (!breaker.tryAcquirePermission()) {
                counts.breakerRefusals.increment();
                throw new UnavailableException(Reason.BREAKER_OPEN, OPEN_FOR, lastFailure);
            }
            return run(state, breaker, load);
        } finally {
            permits.release();
        }
    }

    public Condition condition() {
        return condition;
    }

    public int limit() {
        return limit;
    }

    public int inUse() {
        return limit - permits.availablePermits();
    }

    boolean isOutage(RuntimeException thrown) {
        return isOutage.test(thrown);
    }

    boolean isBreakerOpen() {
        return breaker.getState() != CircuitBreaker.State.CLOSED;
    }

    /** The breaker is told that each call took no time, because it would count a long success against the source. */
    private <T> T run(KeyState<?> state, @Nullable CircuitBreaker counting, Supplier<T> load) {
        RuntimeException outage = null;
        try {
            return load.get();
        } catch (RuntimeException thrown) {
            if (!isOutage.test(thrown)) {
                throw thrown;
            }
            outage = thrown;
            throw new LoaderFailure(thrown);
        } finally {
            // A key that fails again says nothing new about the source. So one bad key cannot shut out the others.
            boolean again = outage != null && state.loaderFailed;
            state.loaderFailed = outage != null;
            if (outage == null) {
                condition.recover();
            } else if (!again) {
                lastFailure = outage;
                condition.degrade("failing", Condition.rootOf(outage).toString());
            }
            if (counting != null) {
                if (outage == null) {
                    counting.onSuccess(0, NANOSECONDS);
                } else if (again) {
                    counting.releasePermission();
                } else {
                    counting.onError(0, NANOSECONDS, outage);
                }
            }
        }
    }

    private boolean acquire() {
        // An interrupted thread may still load, as it could without a cache. It only may not wait.
        if (!permits.hasQueuedThreads() && permits.tryAcquire()) {
            return true;
        }
        try {
            return permits.tryAcquire(LONGEST_QUEUE.toNanos(), NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
