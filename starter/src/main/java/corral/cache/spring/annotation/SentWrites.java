package corral.cache.spring.annotation;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The writes of one transaction or one call that are on their way to the fleet. They travel together, and are waited for together. */
final class SentWrites {

    private record Sent(Write write, CompletableFuture<Boolean> done) {}

    private final List<Sent> sent = new ArrayList<>();

    /** Makes the writes now. */
    static SentWrites of(List<Write> writes, @Nullable Duration asOf) {
        SentWrites sent = new SentWrites();
        writes.forEach(write -> sent.add(write, write.send(asOf)));
        return sent;
    }

    void add(Write write, CompletableFuture<Boolean> done) {
        sent.add(new Sent(write, done));
    }

    /** Waits until no instance can serve an older value. It throws whatever the host's error handler throws. */
    void await() {
        awaitAll();
        sent.forEach(each -> each.write().report(each.done().join()));
    }

    /** The same once a transaction has ended, when a handler's exception would only make its caller think that it had failed. */
    void awaitAfterTransaction() {
        awaitAll();
        for (Sent each : sent) {
            try {
                each.write().report(each.done().join());
            } catch (RuntimeException thrown) {
                each.write()
                        .cache()
                        .warnings()
                        .once("The CacheErrorHandler threw after a transaction had ended.", thrown);
            }
        }
    }

    /** Completes when there is nothing left to wait for. */
    CompletableFuture<SentWrites> whenDone() {
        return CompletableFuture.allOf(sent.stream().map(Sent::done).toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> this);
    }

    private void awaitAll() {
        sent.forEach(each -> each.write().cache().delayedWrites().await(each.done()));
    }
}
