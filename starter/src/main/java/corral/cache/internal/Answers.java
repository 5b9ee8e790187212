package corral.cache.internal;

import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.concurrent.CompletionException;

/** Counts one cache's answers, and tells its {@link Listener} of them. */
record Answers(Counts counts, Listener listener, Scheduler scheduler) {

    <V> Result<V> counted(Result<V> result, ActiveSettings settings, Duration arrived) {
        (result.waited() ? counts.misses : counts.hits).increment();
        counts.of(result.outcome()).increment();
        report(result, settings, arrived);
        return result;
    }

    /** Returns what the caller is to get: the loader's own exception, if there was one. */
    RuntimeException counted(RuntimeException failure, ActiveSettings settings, Duration arrived) {
        counts.misses.increment();
        if (failure instanceof UnavailableException) {
            counts.of(Outcome.UNAVAILABLE).increment();
            listener.answered(
                    settings.strategy().name(),
                    Outcome.UNAVAILABLE,
                    scheduler.now().minus(arrived),
                    null);
        }
        return failure instanceof Guard.LoaderFailure outage ? outage.thrown : failure;
    }

    /** The same for a failure that a future has. */
    RuntimeException counted(Throwable failure, ActiveSettings settings, Duration arrived) {
        return failure instanceof RuntimeException thrown
                ? counted(thrown, settings, arrived)
                : new CompletionException(failure);
    }

    void report(Result<?> result, ActiveSettings settings, Duration arrived) {
        if (settings.properties().detailedMetrics()) {
            Duration took = scheduler.now().minus(arrived);
            listener.answered(settings.strategy().name(), result.outcome(), took, result.age());
        }
    }
}
