package corral.cache.spring.annotation;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.hibernate.SessionEventListener;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * The Hibernate sessions of this thread. A session answers a query with the entities that it already holds, however old
 * or changed they are. Under open-in-view it lasts for the whole request, and not just for one transaction.
 */
final class Sessions {

    private static final boolean PRESENT = ClassUtils.isPresent(
                    "org.hibernate.Session", Sessions.class.getClassLoader())
            && ClassUtils.isPresent("org.springframework.orm.jpa.EntityManagerHolder", Sessions.class.getClassLoader());

    private Sessions() {}

    static boolean holdEntities() {
        return mayExist() && Hibernate.holdEntities();
    }

    static boolean holdConnection() {
        return mayExist() && Hibernate.holdConnection();
    }

    /** Whether a session's transaction has begun without a connection, and will get one for its first statement. */
    static boolean awaitConnection() {
        return mayExist() && Hibernate.awaitConnection();
    }

    /** Tells later whether the sessions have still run no statement since now. */
    static BooleanSupplier watchForStatements() {
        return mayExist() ? Hibernate.watchForStatements() : () -> true;
    }

    /** It compares every entity with its snapshot, so ask only before a load. */
    static boolean holdUnsavedChanges() {
        return mayExist() && Hibernate.holdUnsavedChanges();
    }

    private static boolean mayExist() {
        return PRESENT && !TransactionSynchronizationManager.getResourceMap().isEmpty();
    }

    /** A class of its own, because the host may not have Hibernate. */
    private static final class Hibernate {

        /** A listener cannot be removed, and a session may see many transactions, so each session has just one. */
        private static final LoadingCache<SessionImplementor, StatementCounter> COUNTERS = Caffeine.newBuilder()
                .weakKeys()
                .executor(Runnable::run)
                .build(session -> {
                    StatementCounter counter = new StatementCounter();
                    session.addEventListeners(counter);
                    return counter;
                });

        @SuppressWarnings("serial")
        private static final class StatementCounter implements SessionEventListener {
            long statements;

            @Override
            public void jdbcPrepareStatementStart() {
                statements++;
            }
        }

        static boolean holdEntities() {
            return sessions().anyMatch(session -> session.getStatistics().getEntityCount() > 0);
        }

        static boolean holdConnection() {
            return sessions()
                    .anyMatch(session ->
                            session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected());
        }

        static boolean awaitConnection() {
            return sessions().anyMatch(SessionImplementor::isTransactionInProgress) && !holdConnection();
        }

        static BooleanSupplier watchForStatements() {
            List<StatementCounter> counters = sessions().map(COUNTERS::get).toList();
            LongSupplier total = () ->
                    counters.stream().mapToLong(counter -> counter.statements).sum();
            long before = total.getAsLong();
            return () -> total.getAsLong() == before;
        }

        static boolean holdUnsavedChanges() {
            return sessions().anyMatch(session -> {
                try {
                    return session.isDirty();
                } catch (RuntimeException couldNotBeSaved) {
                    return true;
                }
            });
        }

        private static Stream<SessionImplementor> sessions() {
            return TransactionSynchronizationManager.getResourceMap().values().stream()
                    .flatMap(resource -> Stream.ofNullable(sessionIn(resource)));
        }

        private static @Nullable SessionImplementor sessionIn(Object resource) {
            try {
                return resource instanceof EntityManagerHolder holder
                                && holder.getEntityManager().isOpen()
                                && holder.getEntityManager().getDelegate() instanceof SessionImplementor session
                        ? session
                        : null;
            } catch (IllegalStateException holdsOnlyAStatelessSession) {
                return null;
            }
        }
    }
}
