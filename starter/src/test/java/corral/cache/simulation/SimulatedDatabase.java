package corral.cache.simulation;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.DataSourceUtils;

/**
 * Rows with locks and snapshots, behind connection pools that Spring's own transaction manager can use. A row's value is
 * its version. Every write takes the next number under the row's lock, so a higher committed version is a later one.
 */
final class SimulatedDatabase {

    private static final Duration FOR_EVER = Duration.ofHours(1);

    private final World world;
    private final Map<String, Integer> rows = new HashMap<>();
    private final Map<String, Session> locks = new HashMap<>();
    private final Set<Integer> committed = new HashSet<>(Set.of(0));
    private int versions;
    private int running;

    SimulatedDatabase(World world) {
        this.world = world;
    }

    boolean isCommitted(int version) {
        return committed.contains(version);
    }

    boolean isIdle() {
        return running == 0;
    }

    /** One instance's connections. Callers get them in the order in which they asked. */
    final class Pool extends AbstractDataSource {
        private final int size;
        private final Queue<Object> queue = new ArrayDeque<>();
        private int inUse;

        Pool(int size) {
            this.size = size;
        }

        boolean isFull() {
            return inUse == size;
        }

        boolean hasQueue() {
            return !queue.isEmpty();
        }

        /** Runs a statement on the transaction's connection, or on one that is borrowed for it. */
        int execute(Function<Session, Integer> statement) {
            Connection connection = DataSourceUtils.getConnection(this);
            try {
                return statement.apply(((HasSession) connection).session());
            } finally {
                DataSourceUtils.releaseConnection(connection, this);
            }
        }

        @Override
        public Connection getConnection() {
            Object ticket = new Object();
            queue.add(ticket);
            world.await(() -> ticket.equals(queue.peek()) && !isFull(), FOR_EVER);
            queue.remove();
            inUse++;
            Session session = new Session();
            return (Connection) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Connection.class, HasSession.class},
                    (proxy, method, arguments) -> {
                        switch (method.getName()) {
                            case "setAutoCommit" -> session.autoCommit = (Boolean) arguments[0];
                            case "setTransactionIsolation" -> session.repeatable = true;
                            case "commit" -> session.commit();
                            case "rollback" -> session.end();
                            case "close" -> {
                                session.end();
                                inUse--;
                            }
                            default -> {}
                        }
                        return switch (method.getName()) {
                            case "session" -> session;
                            case "getAutoCommit" -> session.autoCommit;
                            case "getTransactionIsolation" -> Connection.TRANSACTION_READ_COMMITTED;
                            case "isReadOnly" -> false;
                            case "equals" -> proxy == arguments[0];
                            case "hashCode" -> session.hashCode();
                            default -> null;
                        };
                    });
        }

        @Override
        public Connection getConnection(String user, String password) {
            return getConnection();
        }
    }

    interface HasSession {
        Session session();
    }

    final class Session {
        private final Map<String, Integer> written = new HashMap<>();
        private Map<String, Integer> snapshot;
        private boolean autoCommit = true;
        private boolean repeatable;

        int select(String key) {
            if (snapshot == null || !repeatable) {
                snapshot = Map.copyOf(rows);
            }
            int version = written.getOrDefault(key, snapshot.getOrDefault(key, 0));
            world.trace("selects %s = %d", key, version);
            work(world.chance(0.05) ? 600 : 60);
            return version;
        }

        int update(String key) {
            world.await(() -> locks.getOrDefault(key, this) == this, FOR_EVER);
            locks.put(key, this);
            int version = ++versions;
            written.put(key, version);
            work(10);
            if (autoCommit) {
                commit();
            }
            return version;
        }

        private void commit() {
            world.trace("commits %s", written);
            rows.putAll(written);
            committed.addAll(written.values());
            end();
            // The reply takes time too, in which another writer may come and go.
            work(world.chance(0.1) ? 100 : 3);
        }

        private void end() {
            written.clear();
            snapshot = null;
            locks.values().removeIf(this::equals);
        }

        private void work(int mostMillis) {
            running++;
            try {
                world.sleep(world.upTo(Duration.ofMillis(mostMillis)));
            } finally {
                running--;
            }
        }
    }
}
