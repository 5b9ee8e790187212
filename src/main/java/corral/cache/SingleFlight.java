package corral.cache;

import com.google.common.base.Throwables;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs one task at a time in this process, and gives its result or its failure to all who ask meanwhile. The
 * task has a thread of its own, so the caller who started it can give up like any other.
 */
public final class SingleFlight<T> {

    private final Scheduler scheduler;
    private final AtomicReference<@Nullable CompletableFuture<T>> current = new AtomicReference<>();

    public SingleFlight(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    /** Waits for the flight under way and passes its result through {@code ifShared}, or else runs this task. */
    public T join(Supplier<T> task, UnaryOperator<T> ifShared, Duration timeout) {
        CompletableFuture<T> mine = new CompletableFuture<>();
        CompletableFuture<T> theirs = current.compareAndExchange(null, mine);
        if (theirs == null) {
            launch(mine, task);
        }
        CompletableFuture<T> flight = Objects.requireNonNullElse(theirs, mine);
        if (!scheduler.await(flight, timeout)) {
            throw new UnavailableException(Reason.TIMED_OUT);
        }
        try {
            return theirs == null ? flight.join() : ifShared.apply(flight.join());
        } catch (CompletionException e) {
            Throwables.throwIfUnchecked(Objects.requireNonNullElse(e.getCause(), e));
            throw e;
        }
    }

    /** Starts the task unless a flight is under way, and does not wait. */
    public void start(Supplier<T> task) {
        CompletableFuture<T> mine = new CompletableFuture<>();
        if (current.compareAndSet(null, mine)) {
            launch(mine, task);
        }
    }

    /** Lets the current flight finish for those already waiting. Later callers start a new one. */
    void detach() {
        current.set(null);
    }

    boolean isFlying() {
        return current.get() != null;
    }

    private void launch(CompletableFuture<T> flight, Supplier<T> task) {
        if (!scheduler.tryRun(() -> fly(flight, task))) {
            current.compareAndSet(flight, null);
            flight.completeExceptionally(new UnavailableException(Reason.BUSY));
        }
    }

    private void fly(CompletableFuture<T> flight, Supplier<T> task) {
        // Cleared before it completes, so that a caller who has seen one result can never be given it again.
        try {
            T result = task.get();
            current.compareAndSet(flight, null);
            flight.complete(result);
        } catch (RuntimeException | Error e) {
            current.compareAndSet(flight, null);
            flight.completeExceptionally(e);
            if (!(e instanceof UnavailableException)) {
                throw e;
            }
        }
    }
}
