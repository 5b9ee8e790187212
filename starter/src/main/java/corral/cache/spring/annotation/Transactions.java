package corral.cache.spring.annotation;

import corral.cache.Scheduler;
import corral.cache.internal.Claim;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import corral.cache.spring.ConnectionPools;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Knows the {@link Transaction}s of each thread. It listens to the host's transaction managers, because a transaction
 * may read the database as it was when it began, and only they know when that was.
 */
final class Transactions implements TransactionExecutionListener, SmartInitializingSingleton {

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own, for its own clock.
    private final ThreadLocal<@Nullable Transaction> innermost = new ThreadLocal<>();

    @SuppressWarnings("ThreadLocalUsage") // The same.
    private final ThreadLocal<@Nullable Duration> requestBegan = new ThreadLocal<>();

    private final Scheduler scheduler;
    private final Iterable<PlatformTransactionManager> managers;

    Transactions(Scheduler scheduler, Iterable<PlatformTransactionManager> managers) {
        this.scheduler = scheduler;
        this.managers = managers;
    }

    @Override
    public void afterSingletonsInstantiated() {
        for (PlatformTransactionManager manager : managers) {
            if (manager instanceof ConfigurableTransactionManager configurable) {
                // The host may have given it a list that cannot be added to.
                List<TransactionExecutionListener> listeners =
                        new ArrayList<>(configurable.getTransactionExecutionListeners());
                listeners.add(this);
                configurable.setTransactionExecutionListeners(listeners);
            }
        }
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure == null && hasUnknownTransaction()) {
            Claim.threadHasConnection(join(sessionDataAsOf()).connection.isHeld());
        }
    }

    void completed(Transaction transaction) {
        innermost.set(transaction.suspendedOuter);
        Claim.threadHasConnection(false);
    }

    Duration now() {
        return scheduler.now();
    }

    void beginRequest() {
        requestBegan.set(scheduler.now());
    }

    void endRequest() {
        requestBegan.remove();
    }

    /** The transaction that a query on this thread would be a part of. */
    @Nullable
    Transaction current() {
        if (hasUnknownTransaction()) {
            // Its manager did not tell of its start, so it may have done anything since.
            Transaction joined = join(null);
            joined.connection.assumeUsed();
            return joined;
        }
        return firstInUse();
    }

    /** It is asked on every hit, and so does not look for a transaction that has not used the cache yet. */
    boolean hasChanged(Engine<?> cache, Key key) {
        Transaction transaction = firstInUse();
        return transaction != null && transaction.hasChanged(cache, key);
    }

    /** Whether this thread's transaction has changed any key. */
    boolean haveWritten() {
        Transaction transaction = firstInUse();
        return transaction != null && transaction.hasWritten();
    }

    /** How old the data may be that a query on this thread returns. Null if that is not known. */
    @Nullable
    Duration dataAsOf() {
        Transaction transaction = current();
        return transaction == null ? sessionDataAsOf() : transaction.began();
    }

    /** Whether this thread holds a connection that its next query would use. */
    boolean holdConnection() {
        Transaction transaction = firstInUse();
        return transaction == null
                ? ConnectionPools.threadHasBoundResource() || Sessions.holdConnection()
                : transaction.connection.isHeld();
    }

    /** A suspended transaction keeps its locks. */
    boolean mayHoldLocks() {
        return onThread().anyMatch(Transaction::mayHoldLocks);
    }

    void releaseWaiters() {
        onThread().forEach(Transaction::releaseWaiters);
    }

    private @Nullable Duration sessionDataAsOf() {
        return Sessions.holdEntities() ? requestBegan.get() : scheduler.now();
    }

    private Stream<Transaction> onThread() {
        return Stream.iterate(innermost.get(), Objects::nonNull, inner -> inner.suspendedOuter);
    }

    private @Nullable Transaction firstInUse() {
        Transaction transaction = innermost.get();
        while (transaction != null && !transaction.isInUse()) {
            transaction = transaction.suspendedOuter;
        }
        return transaction;
    }

    private boolean hasUnknownTransaction() {
        Transaction known = innermost.get();
        return (known == null || known.isSuspended())
                && TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    private Transaction join(@Nullable Duration began) {
        ConnectionUse connection = new ConnectionUse(resource -> onThread().noneMatch(t -> t.connection.has(resource)));
        Transaction transaction = new Transaction(this, innermost.get(), firstInUse(), connection, began);
        TransactionSynchronizationManager.registerSynchronization(transaction);
        innermost.set(transaction);
        return transaction;
    }
}
