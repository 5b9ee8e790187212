package corral.cache.spring.annotation;

import corral.cache.spring.BoundConnections;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * What one transaction has done with its connection. One that has run no statement holds no row lock, so it can wait
 * for another's load however long that takes. When in doubt, the answer is that it has run one.
 */
final class ConnectionUse {

    /** What its manager has bound to the thread. */
    private final List<Object> resources = new ArrayList<>(2);

    /** True while it is certain that no statement has run. */
    private BooleanSupplier isUnused = () -> false;

    /** Whether the connection is only a stand-in until the first statement. */
    private boolean isLazy;

    /**
     * Is made as the transaction begins.
     *
     * @param isOwn whether a resource is not already a suspended transaction's
     */
    ConnectionUse(Predicate<Object> isOwn) {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (!(resource instanceof ResourceHolderSupport holder) || !isOwn.test(resource)) {
                continue;
            }
            if (holder.isSynchronizedWithTransaction()) {
                resources.add(resource);
            }
            if (BoundConnections.isOne(resource) && !Sessions.awaitConnection()) {
                resources.add(resource);
                isLazy = BoundConnections.isLazy(resource);
                BooleanSupplier sessionsAreUnused = Sessions.watchForStatements();
                isUnused = () -> BoundConnections.isUnused(resource) && sessionsAreUnused.getAsBoolean();
            }
        }
    }

    boolean has(Object resource) {
        return resources.contains(resource);
    }

    /** Its own manager takes its resources off the thread when it suspends it. Another manager does not. */
    boolean isOnThread() {
        return resources.stream().anyMatch(TransactionSynchronizationManager.getResourceMap()::containsValue);
    }

    boolean isHeld() {
        return !Sessions.awaitConnection() && !(isLazy && isUnused.getAsBoolean());
    }

    boolean mayHaveRunStatement() {
        return !isUnused.getAsBoolean();
    }

    void assumeUsed() {
        isUnused = () -> false;
    }
}
