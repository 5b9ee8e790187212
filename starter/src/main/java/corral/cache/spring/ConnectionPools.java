package corral.cache.spring;

import corral.cache.internal.Connections;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.jdbc.metadata.CompositeDataSourcePoolMetadataProvider;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Reads the state of the host's connection pools, as Spring Boot does for its meters. It changes nothing in them. */
public final class ConnectionPools implements Connections, SmartInitializingSingleton {

    private final BeanFactory beans;

    /** For each pool, whether it is full. It is empty until the application has started, or if it has none. */
    private volatile List<BooleanSupplier> pools = List.of();

    ConnectionPools(BeanFactory beans) {
        this.beans = beans;
    }

    /** Whether Spring has bound a connection or a session to this thread, until its transaction's scope ends. */
    public static boolean threadHasBoundResource() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof ResourceHolderSupport holder && holder.isSynchronizedWithTransaction()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void afterSingletonsInstantiated() {
        String metadata = "org.springframework.boot.jdbc.metadata.DataSourcePoolMetadata";
        if (ClassUtils.isPresent(metadata, getClass().getClassLoader())) {
            pools = Jdbc.poolsIn(beans);
        }
    }

    @Override
    public boolean areExhausted() {
        return pools.isEmpty() || pools.stream().anyMatch(BooleanSupplier::getAsBoolean);
    }

    @Override
    public boolean isHeldByThisThread() {
        return threadHasBoundResource();
    }

    @Override
    public boolean mayThisThreadHoldLocks() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly()
                && TransactionSynchronizationManager.getResourceMap().values().stream()
                        .noneMatch(resource -> BoundConnections.isOne(resource) && BoundConnections.isUnused(resource));
    }

    /** A class of its own, because the host may not have Spring Boot's JDBC module. */
    private static final class Jdbc {

        static List<BooleanSupplier> poolsIn(BeanFactory beans) {
            var provider = new CompositeDataSourcePoolMetadataProvider(
                    beans.getBeanProvider(DataSourcePoolMetadataProvider.class).stream()
                            .toList());
            return beans.getBeanProvider(DataSource.class).stream()
                    .map(source -> isFull(provider.getDataSourcePoolMetadata(source)))
                    .toList();
        }

        /** A pool of a kind that Spring Boot does not know counts as always full. */
        private static BooleanSupplier isFull(@Nullable DataSourcePoolMetadata pool) {
            return () -> pool == null || Objects.requireNonNullElse(pool.getUsage(), 0f) >= 1;
        }
    }
}
