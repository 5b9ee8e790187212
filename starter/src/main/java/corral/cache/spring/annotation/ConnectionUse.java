package corral.cache.spring.annotation;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * What one transaction has done with its connection. One that has run no statement holds no row lock, so it can wait
 * for another's load however long that takes. When in doubt, the answer is that it has run one.
 */
final class ConnectionUse {

    private static final boolean HAS_JDBC = ClassUtils.isPresent(
            "org.springframework.jdbc.datasource.ConnectionHolder", ConnectionUse.class.getClassLoader());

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
            if (HAS_JDBC && Jdbc.isHolder(resource) && !Sessions.awaitConnection()) {
                resources.add(resource);
                isLazy = Jdbc.isLazy(resource);
                BooleanSupplier sessionsAreUnused = Sessions.watchForStatements();
                isUnused = () -> Jdbc.isUnused(resource) && sessionsAreUnused.getAsBoolean();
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

    /**
     * A class of its own, because the host may not have Spring JDBC.
     *
     * <p>Spring does not say whether a transaction has run a statement. But its holder remembers the connection from
     * when it is first asked for it, and forgets it each time that a user such as {@code JdbcTemplate} gives it back.
     */
    private static final class Jdbc {

        private static final @Nullable Field REMEMBERED =
                ReflectionUtils.findField(ConnectionHolder.class, "currentConnection");

        static {
            if (REMEMBERED != null) {
                ReflectionUtils.makeAccessible(REMEMBERED);
            }
        }

        static boolean isHolder(Object resource) {
            return resource instanceof ConnectionHolder holder && holder.getConnectionHandle() != null;
        }

        /** Asking also makes the holder remember its connection. */
        static boolean isLazy(Object holder) {
            return ((ConnectionHolder) holder).getConnection() instanceof ConnectionProxy;
        }

        static boolean isUnused(Object holder) {
            return REMEMBERED != null
                    && !((ConnectionHolder) holder).isOpen()
                    && ReflectionUtils.getField(REMEMBERED, holder) != null;
        }
    }
}
