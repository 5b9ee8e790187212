package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Database;
import corral.support.Instance;
import corral.support.PgBouncer;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** An instance that migrates an empty database and serves from it, all through a pooler in transaction mode. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PgBouncerTest {

    /** PgBouncer itself sets the four that are left out, for each client in turn. */
    private static final String SESSION_STATE = """
            SELECT name FROM pg_settings
            WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding', 'DateStyle', 'TimeZone')
              AND setting <> reset_val
            UNION ALL SELECT 'role' WHERE current_setting('role') <> 'none'
            UNION ALL SELECT statement FROM pg_prepared_statements
            UNION ALL SELECT 'advisory lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()""";

    private static final Database direct = PostgresServer.shared().createDatabase();

    @AutoClose
    private static final RedisServer redis = RedisServer.start();

    @AutoClose
    private static final Instance service = new Instance();

    @AutoClose
    private static PgBouncer pooler;

    @BeforeAll
    static void start() {
        pooler = PgBouncer.start(direct);
        service.with(pooler.database().arguments())
                .with(redis.arguments())
                .with("--pricing.cache.query-timeout=2s")
                .start();
        // With statistics eu is known to be small, so a direct connection would keep its query prepared.
        direct.jdbc().execute("""
                INSERT INTO products VALUES (1, 1, 'eu');
                INSERT INTO competitor_prices (product_id, competitor_price) VALUES (1, 10);
                INSERT INTO order_items (product_id, qty) VALUES (1, 1);
                ANALYZE products""");
    }

    @Test
    @Order(1)
    void itLeavesNothingInAnySession() throws SQLException {
        readAfresh(20);

        List<String> found = new ArrayList<>();
        inEverySession(session -> found.addAll(session.queryForList(SESSION_STATE, String.class)));
        assertThat(found).isEmpty();
    }

    @Test
    @Order(2)
    void itNeedsNothingFromASession() throws SQLException {
        readAfresh(20);

        inEverySession(session -> session.execute("DEALLOCATE ALL"));

        readAfresh(20);
    }

    @Test
    void postgresStopsAQueryAtItsDeadlineInASessionThatAnotherClientHasReset() throws SQLException {
        inEverySession(session -> session.execute("RESET ALL"));
        try (Connection locker = open(direct)) {
            jdbc(locker).execute("LOCK order_items");
            service.invalidate("eu");

            assertThat(service.get("eu").body()).contains("The database could not answer");

            assertThat(direct.jdbc().queryForList("""
                    SELECT query FROM pg_stat_activity
                    WHERE datname = current_database() AND wait_event_type = 'Lock'""")).isEmpty();
        }
    }

    private static void readAfresh(int times) {
        for (int i = 0; i < times; i++) {
            service.invalidate("eu");
            assertThat(service.get("eu").body()).contains("\"marketPrice\":10.00");
        }
    }

    /** Open transactions keep their sessions, so each one here gets another. */
    private static void inEverySession(Consumer<JdbcTemplate> action) throws SQLException {
        List<Connection> clients = new ArrayList<>();
        for (int i = 0; i < PgBouncer.SESSIONS; i++) {
            clients.add(open(pooler.database()));
            action.accept(jdbc(clients.get(i)));
        }
        for (Connection client : clients) {
            client.commit();
            client.close();
        }
    }

    private static Connection open(Database database) throws SQLException {
        Connection connection = DriverManager.getConnection(
                database.url() + "?prepareThreshold=0", database.user(), database.password());
        connection.setAutoCommit(false);
        return connection;
    }

    private static JdbcTemplate jdbc(Connection connection) {
        return new JdbcTemplate(new SingleConnectionDataSource(connection, true));
    }
}
