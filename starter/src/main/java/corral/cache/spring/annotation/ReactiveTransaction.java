package corral.cache.spring.annotation;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** A transaction that travels in a subscriber's context, as R2DBC's does. */
record ReactiveTransaction(TransactionSynchronizationManager manager) {

    private record Ending(Mono<Void> task) implements TransactionSynchronization {

        @Override
        public Mono<Void> afterCompletion(int status) {
            return task;
        }
    }

    static @Nullable ReactiveTransaction in(ContextView context) {
        return context.<TransactionContext>getOrEmpty(TransactionContext.class)
                .map(TransactionSynchronizationManager::new)
                .filter(manager -> manager.isActualTransactionActive() && manager.isSynchronizationActive())
                .map(ReactiveTransaction::new)
                .orElse(null);
    }

    static void warnNotCached(NamedCache cache, Object method) {
        cache.warn(
                "What {} loads inside a reactive transaction is not cached, because it may not be committed.", method);
    }

    void afterCompletion(Mono<Void> task) {
        manager.registerSynchronization(new Ending(task));
    }

    /** Whether it has put or evicted anything. */
    boolean hasWritten() {
        return manager.getSynchronizations().stream().anyMatch(Ending.class::isInstance);
    }
}
