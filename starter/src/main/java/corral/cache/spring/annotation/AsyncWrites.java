package corral.cache.spring.annotation;

import corral.cache.internal.Workers;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * The puts and evictions of one call that returns a future or a publisher. They are made one after another, off the
 * thread that asked for them, and no thread waits for the other instances.
 */
final class AsyncWrites {

    private static final CompletableFuture<?> NONE = CompletableFuture.completedFuture(true);

    /** A reader may load the old value again between an eviction and the commit of a reactive transaction. */
    private @Nullable PendingWrites toRepeat;

    private volatile CompletableFuture<?> last = NONE;
    private boolean inTransaction;

    /**
     * @param writes at least one. They travel together.
     * @param asOf when the method was called
     */
    synchronized void add(List<Write> writes, @Nullable Duration asOf) {
        toRepeat = Objects.requireNonNullElseGet(toRepeat, PendingWrites::new);
        List<Write> evictions = writes.stream().map(Write::asEviction).toList();
        evictions.forEach(toRepeat::add);
        // A reactive transaction has not committed its value yet.
        List<Write> allowed = inTransaction ? evictions : writes;
        Workers workers = writes.get(0).cache().workers();
        Workers.Context context = workers.captureContext();
        // A write is made although the one before it has failed, and the call then ends with that failure.
        CompletableFuture<?> before = last;
        last = before.handle((any, anyFailure) -> true)
                .thenCompose(any -> workers.startLater(
                        context, () -> SentWrites.of(allowed, asOf).whenDone()))
                .thenAccept(SentWrites::await)
                .thenCompose(any -> before);
    }

    /** Goes on once the writes that have been added so far are made. */
    Flux<Object> then(Supplier<Flux<Object>> next) {
        return last == NONE ? next.get() : done().thenMany(Flux.defer(next));
    }

    /** Holds back the end of the call's result until its writes are made. */
    Flux<Object> around(Flux<Object> result) {
        return Flux.deferContextual(context -> {
            ReactiveTransaction transaction = ReactiveTransaction.in(context);
            if (transaction != null) {
                enterTransaction();
                var mayBlock = Schedulers.boundedElastic();
                transaction.afterCompletion(Mono.fromFuture(
                                () -> repeat().whenDone()
                                        .thenAcceptAsync(SentWrites::awaitAfterTransaction, mayBlock::schedule),
                                true)
                        .subscribeOn(mayBlock)
                        .then());
            }
            return result.onErrorResume(failure -> done().then(Mono.error(failure)))
                    .concatWith(done().cast(Object.class));
        });
    }

    /** Completes when the writes that have been added by the time of the subscription are made. */
    private Mono<Void> done() {
        return Mono.fromFuture(() -> last, true).then();
    }

    private synchronized void enterTransaction() {
        inTransaction = true;
    }

    private synchronized SentWrites repeat() {
        return toRepeat == null ? new SentWrites() : toRepeat.send(null);
    }
}
