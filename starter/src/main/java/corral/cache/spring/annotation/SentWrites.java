package corral.cache.spring.annotation;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The writes of one transaction that are on their way to the fleet. They travel together, and are waited for together. */
final class SentWrites {

    private record Sent(Write write, CompletableFuture<Boolean> done) {}

    private final List<Sent> sent = new ArrayList<>();

    void add(Write write, CompletableFuture<Boolean> done) {
        sent.add(new Sent(write, done));
    }

    /** Waits until no instance can serve an older value. */
    void await() {
        sent.forEach(each ->
                report(each.write(), each.write().cache().delayedWrites().await(each.done())));
    }

    /** The same without a thread. The executor runs the host's handler, and whatever follows. */
    CompletableFuture<?> whenDone(Executor hostCode) {
        return CompletableFuture.allOf(sent.stream().map(Sent::done).toArray(CompletableFuture<?>[]::new))
                .thenRunAsync(this::await, hostCode);
    }

    /** The transaction has ended, so a handler's exception would only make its caller think that it had failed. */
    private static void report(Write write, boolean recorded) {
        try {
            write.report(recorded);
        } catch (RuntimeException thrown) {
            write.cache().warnings().once("The CacheErrorHandler threw after a transaction had ended.", thrown);
        }
    }
}
