package corral.cache.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries a result or an unchecked exception between threads, unchanged. */
final class Futures {

    private Futures() {}

    static <T extends @Nullable Object> void complete(CompletableFuture<T> future, Supplier<T> task) {
        try {
            future.complete(task.get());
        } catch (Throwable thrown) {
            // Wrapped here, so that join unwraps exactly one layer even if the task threw a CompletionException.
            future.completeExceptionally(new CompletionException(thrown));
        }
    }

    /** Returns what the finished task returned, or throws what it threw. */
    static <T extends @Nullable Object> T join(CompletableFuture<T> finished) {
        try {
            return finished.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException thrown ? thrown : e;
        }
    }
}
