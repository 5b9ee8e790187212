package corral.cache.spring.annotation;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The puts and evictions of one call that returns a future or a publisher. Workers make them, one after another. */
final class AsyncWrites {

    private final List<Runnable> evictions = new ArrayList<>(0);
    private CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
    private boolean inTransaction;

    /** @param eviction evicts whatever the write changes */
    synchronized void add(NamedCache cache, Runnable write, Runnable eviction) {
        evictions.add(eviction);
        // A reactive transaction has not committed its value yet.
        Runnable task = inTransaction ? eviction : write;
        last = last.exceptionally(reported -> true)
                .thenCompose(before -> cache.workers.supply(() -> {
                    task.run();
                    return true;
                }));
    }

    /** Completes when the writes that have been added by the time of the subscription are made. */
    Mono<Void> done() {
        return Mono.fromFuture(this::last, true).then();
    }

    /** Holds back the end of the call's result until its writes are made. */
    Flux<Object> around(Flux<Object> result) {
        return Flux.deferContextual(context -> {
            ReactiveTransaction transaction = ReactiveTransaction.in(context);
            if (transaction != null) {
                enterTransaction();
                transaction.afterCompletion(Mono.fromRunnable(this::evictAgain)
                        .subscribeOn(Schedulers.boundedElastic())
                        .then());
            }
            return result.onErrorResume(failure -> done().then(Mono.error(failure)))
                    .concatWith(done().cast(Object.class));
        });
    }

    private synchronized CompletableFuture<Boolean> last() {
        return last;
    }

    private synchronized void enterTransaction() {
        inTransaction = true;
    }

    /** A reader may have loaded the old value again between the first eviction and the commit. */
    private void evictAgain() {
        List<Runnable> all;
        synchronized (this) {
            all = List.copyOf(evictions);
        }
        all.forEach(Runnable::run);
    }
}
