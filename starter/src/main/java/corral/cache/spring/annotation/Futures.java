package corral.cache.spring.annotation;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;

/** Carries a result or an exception between threads, unchanged. */
final class Futures {

    private Futures() {}

    static <T extends @Nullable Object> void complete(CompletableFuture<T> future, Supplier<T> task) {
        try {
            future.complete(task.get());
        } catch (RuntimeException | Error thrown) {
            future.completeExceptionally(thrown);
        }
    }

    static <T extends @Nullable Object> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException thrown ? thrown : new ThrowableWrapper(causeOf(e));
        }
    }

    /** Takes off one layer of wrapping, if it is there. */
    static Throwable causeOf(Throwable failure) {
        return failure instanceof CompletionException || failure instanceof ThrowableWrapper
                ? Objects.requireNonNullElse(failure.getCause(), failure)
                : failure;
    }
}
