package corral.cache.spring.annotation;

import java.util.function.Predicate;
import org.hibernate.engine.spi.SessionImplementor;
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
        return PRESENT && Hibernate.holdEntities();
    }

    static boolean holdConnection() {
        return PRESENT && Hibernate.holdConnection();
    }

    /** It compares every entity with its snapshot, so ask only before a load. */
    static boolean holdUnsavedChanges() {
        return PRESENT && Hibernate.holdUnsavedChanges();
    }

    /** A class of its own, because the host may not have Hibernate. */
    private static final class Hibernate {

        static boolean holdEntities() {
            return any(session -> session.getStatistics().getEntityCount() > 0);
        }

        static boolean holdConnection() {
            return any(session ->
                    session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected());
        }

        static boolean holdUnsavedChanges() {
            return any(session -> {
                try {
                    return session.isDirty();
                } catch (RuntimeException couldNotBeSaved) {
                    return true;
                }
            });
        }

        private static boolean any(Predicate<SessionImplementor> test) {
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values()) {
                if (resource instanceof EntityManagerHolder holder
                        && holder.getEntityManager().isOpen()
                        && holder.getEntityManager().getDelegate() instanceof SessionImplementor session
                        && test.test(session)) {
                    return true;
                }
            }
            return false;
        }
    }
}
