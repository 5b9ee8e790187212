package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How long one read may wait for other loads. Normally that is until its deadline. But the load that it waits for may
 * itself be waiting for something that this caller holds. For a row lock, or the key of a load that this caller is
 * inside, this class acts after {@code lock-wait}. For a database connection, {@link Read} acts at once.
 */
final class WaitLimit {

    /** How often a caller that holds a connection looks whether the load has begun to queue for one. */
    private static final Duration POOL_CHECK = Duration.ofMillis(10);

    private final EngineParts<?> parts;
    private final CacheProperties properties;
    private final Caller<?> caller;
    private final BooleanSupplier hasStaleAnswer;
    private final Supplier<Listener.Span> startSpan;
    private Duration deadline;
    private boolean interrupted;
    private @Nullable Duration firstWait;
    private Listener.@Nullable Span span;

    /**
     * @param hasStaleAnswer whether the read has something to serve if it is refused
     * @param startSpan is called when the read begins to wait
     */
    WaitLimit(
            EngineParts<?> parts,
            CacheProperties properties,
            Caller<?> caller,
            BooleanSupplier hasStaleAnswer,
            Supplier<Listener.Span> startSpan) {
        this.startSpan = startSpan;
        this.parts = parts;
        this.properties = properties;
        this.caller = caller;
        this.hasStaleAnswer = hasStaleAnswer;
        this.deadline = parts.scheduler().now().plus(properties.waitLimit());
    }

    /** Whether the caller must stop waiting, and load for itself. It throws instead if the deadline fails this call. */
    boolean mustStopWaiting() {
        Duration now = parts.scheduler().now();
        if (interrupted || now.compareTo(deadline) >= 0) {
            throwIfFinal(new UnavailableException(Reason.TIMED_OUT));
            return true;
        }
        if (firstWait == null || now.minus(firstWait).compareTo(properties.lockWait()) < 0) {
            return false;
        }
        // A's method calls B on one thread, while B's method calls A on another. Each waits for the other, until one
        // lets go of the load that it is inside. It can go on waiting, so a B that is merely slow still loads once.
        Claim<?> enclosing = caller.enclosingLoad();
        if (enclosing != null) {
            enclosing.releaseWaitersWithEnclosing();
        }
        // This caller may have locked a row that the load needs. It cannot let go of that, so it loads for itself.
        return caller.mayHoldLocks();
    }

    /** Whether the refusal is this call's answer. If not, the call goes on in spite of the limit. */
    boolean isFinal(UnavailableException refusal) {
        boolean isLimit = refusal.reason() != Reason.FAILED && refusal.reason() != Reason.FAILED_ELSEWHERE;
        return !isLimit || caller.failsAtLimits() || hasStaleAnswer.getAsBoolean();
    }

    /** Throws the refusal if it is final. */
    void throwIfFinal(UnavailableException refusal) {
        if (isFinal(refusal)) {
            throw refusal;
        }
        warnOfPassing(refusal);
    }

    void warnOfPassing(UnavailableException refusal) {
        parts.warnings()
                .once(
                        "A call of {} has met a limit of cache '{}', and goes on because fail-at-limits is off: {}.",
                        caller.method(),
                        parts.name(),
                        refusal.getMessage());
    }

    /** The step that waits for the future, cut short so that {@link #mustStopWaiting} is asked in time. */
    <V> Step.Wait<V> waitFor(CompletableFuture<?> until, Duration atMost) {
        caller.beforeWaiting();
        Duration now = parts.scheduler().now();
        if (firstWait == null) {
            firstWait = now;
        }
        if (span == null) {
            span = startSpan.get();
        }
        Duration nextCheck = caller.holdsConnection() ? POOL_CHECK : properties.lockWait();
        return new Step.Wait<>(until, Durations.min(Durations.min(atMost, nextCheck), timeLeft()));
    }

    void stopWaiting() {
        Listener.Span open = span;
        span = null;
        if (open != null) {
            open.end(null);
        }
    }

    Duration timeLeft() {
        return deadline.minus(parts.scheduler().now());
    }

    void restart() {
        deadline = parts.scheduler().now().plus(properties.waitLimit());
    }

    void interrupt() {
        interrupted = true;
    }
}
