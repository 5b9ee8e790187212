package corral.cache.internal;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets many callers share one attempt at something. A caller needs one that starts after its call, so those who come
 * while an attempt is under way all get the next.
 */
final class SharedAttempt {

    private final Supplier<CompletableFuture<Boolean>> attempt;
    private boolean running;
    private @Nullable CompletableFuture<Boolean> next;

    SharedAttempt(Supplier<CompletableFuture<Boolean>> attempt) {
        this.attempt = attempt;
    }

    /** It never blocks. An attempt that fails gives false. */
    CompletableFuture<Boolean> next() {
        CompletableFuture<Boolean> result;
        synchronized (this) {
            next = Objects.requireNonNullElseGet(next, CompletableFuture::new);
            result = next;
        }
        startIfWanted();
        return result;
    }

    private void startIfWanted() {
        CompletableFuture<Boolean> result;
        synchronized (this) {
            if (running || next == null) {
                return;
            }
            running = true;
            result = next;
            next = null;
        }
        var unused = attempt.get().whenComplete((succeeded, failure) -> {
            synchronized (this) {
                running = false;
            }
            result.complete(Boolean.TRUE.equals(succeeded));
            startIfWanted();
        });
    }
}
