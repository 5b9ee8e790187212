package corral.cache.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import corral.cache.CacheProperties;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A limiter, so that a cold cache cannot hand its source the whole traffic, and a circuit breaker, so that a failing
 * source is left alone. A load passes the limiter first: the breaker never sees its refusals, and a load that queued
 * while the breaker opened is still turned away.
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

    private static final Duration OPEN_FOR = Duration.ofSeconds(3);

    private final Limiter limiter;
    private final Supplier<CircuitBreaker> newBreaker;
    private final Predicate<Throwable> isOutage;
    private final DependencyState source;
    private volatile @Nullable Throwable lastFailure;

    /** Null until the first outage, because it takes kilobytes, and a service may have thousands of caches. */
    private volatile @Nullable CircuitBreaker breaker;

    Guard(String cache, CacheProperties properties, Predicate<Throwable> isOutage) {
        this.limiter = new Limiter(properties.maxConcurrentQueries());
        this.isOutage = isOutage;
        this.source = new DependencyState("The source of cache '" + cache + "'");
        this.newBreaker = () -> CircuitBreaker.of(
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

    public Limiter limiter() {
        return limiter;
    }

    public DependencyState source() {
        return source;
    }

    boolean isOutage(Throwable thrown) {
        return isOutage.test(thrown);
    }

    boolean isBreakerOpen() {
        CircuitBreaker made = breaker;
        return made != null && made.getState() != CircuitBreaker.State.CLOSED;
    }

    /** Returns null if the load may run. The breaker then expects {@link #loadEnded} or {@link #loadCancelled}. */
    @Nullable
    UnavailableException askBreaker() {
        CircuitBreaker made = breaker;
        return made == null || made.tryAcquirePermission()
                ? null
                : new UnavailableException(Reason.BREAKER_OPEN, OPEN_FOR, lastFailure);
    }

    void loadCancelled() {
        CircuitBreaker made = breaker;
        if (made != null) {
            made.releasePermission();
        }
    }

    /**
     * The breaker is told that each call took no time, because it would count a long success against the source.
     *
     * @param outage null if the source answered, even if the loader then threw
     * @param counted whether the breaker allowed this load, as opposed to not being asked
     */
    void loadEnded(KeyState<?> state, @Nullable Throwable outage, boolean counted) {
        // A key that fails again says nothing new about the source. So one bad key cannot shut out the others.
        boolean again = outage != null && state.loaderFailed;
        state.loaderFailed = outage != null;
        if (outage == null) {
            source.recover();
        } else if (!again) {
            lastFailure = outage;
            source.degrade("failing", DependencyState.rootOf(outage).toString());
        }
        CircuitBreaker made = outage == null ? breaker : madeBreaker();
        if (!counted || made == null) {
            return;
        }
        if (outage == null) {
            made.onSuccess(0, NANOSECONDS);
        } else if (again) {
            made.releasePermission();
        } else {
            made.onError(0, NANOSECONDS, outage);
        }
    }

    private synchronized CircuitBreaker madeBreaker() {
        CircuitBreaker made = Objects.requireNonNullElseGet(breaker, newBreaker);
        breaker = made;
        return made;
    }
}
