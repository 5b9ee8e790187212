package corral.cache.spring.annotation;

import corral.cache.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Knows the {@link Transaction} of each thread. It listens to the host's transaction managers, because a transaction
 * may read the database as it was when it began, and only they know when that was.
 */
final class Transactions implements TransactionExecutionListener, SmartInitializingSingleton {

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own, for its own clock.
    private final ThreadLocal<@Nullable Transaction> current = new ThreadLocal<>();

    @SuppressWarnings("ThreadLocalUsage") // The same.
    private final ThreadLocal<@Nullable Duration> requestBegan = new ThreadLocal<>();

    private final Scheduler scheduler;
    private final ObjectProvider<PlatformTransactionManager> managers;

    Transactions(Scheduler scheduler, ObjectProvider<PlatformTransactionManager> managers) {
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
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure == null && current.get() == null && isActive()) {
            join(seesDataSince(), Sessions.holdEntities());
        }
    }

    void beginRequest() {
        requestBegan.set(scheduler.now());
    }

    void endRequest() {
        requestBegan.remove();
    }

    /** How old the data may be that a query on this thread returns, outside a transaction. Null if that is not known. */
    @Nullable
    Duration seesDataSince() {
        return Sessions.holdEntities() ? requestBegan.get() : scheduler.now();
    }

    @Nullable
    Transaction current() {
        Transaction known = current.get();
        if (known == null) {
            return isActive() ? join(null, false) : null;
        }
        return known.isOpen() ? known : null;
    }

    boolean hasChanged(NamedCache cache, String key) {
        Transaction known = current.get();
        return known != null && known.isOpen() && known.hasChanged(cache, key);
    }

    private Transaction join(@Nullable Duration began, boolean inheritsEntities) {
        Transaction transaction = new Transaction(current, scheduler, began, inheritsEntities);
        TransactionSynchronizationManager.registerSynchronization(transaction);
        current.set(transaction);
        return transaction;
    }

    private static boolean isActive() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }
}
