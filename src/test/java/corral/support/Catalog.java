package corral.support;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * A migrated database in which Postgres itself counts each aggregate that starts, and can hold it at a gate or
 * fail it. The service runs its real query: the probe hides in a view over the order lines. It uses sequences,
 * which a rollback does not undo.
 */
public final class Catalog implements AutoCloseable {

    private static final String PROBE = """
            CREATE SEQUENCE started; CREATE SEQUENCE gate; CREATE SEQUENCE failing MINVALUE 0;
            SELECT nextval('started');
            CREATE FUNCTION probe() RETURNS boolean LANGUAGE plpgsql AS $$
            DECLARE gate bigint := (SELECT last_value FROM gate);
            BEGIN
                PERFORM nextval('started');
                PERFORM pg_advisory_xact_lock_shared(gate);
                IF (SELECT last_value FROM failing) = 1 THEN RAISE 'the probe was told to fail'; END IF;
                RETURN true;
            END $$;
            ALTER TABLE order_items RENAME TO order_lines;
            CREATE VIEW order_items AS SELECT * FROM order_lines WHERE (SELECT probe());
            """;

    private static final AtomicInteger ids = new AtomicInteger();

    private final Database database = PostgresServer.shared().createDatabase();
    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);
    private final JdbcTemplate gatekeeper;
    private long baseline = 1;

    public Catalog() {
        pool.setJdbcUrl(database.url());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMaximumPoolSize(3);
        Flyway.configure().dataSource(pool).load().migrate();
        jdbc.execute(PROBE);
        try {
            Connection connection = pool.getConnection();
            gatekeeper = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public Database database() {
        return database;
    }

    public JdbcTemplate jdbc() {
        return jdbc;
    }

    /** Adds a region with one product, whose price is 1. */
    public String newRegion() {
        String region = "r" + ids.incrementAndGet();
        add(region);
        return region;
    }

    public List<String> newRegions(int count) {
        return Stream.generate(this::newRegion).limit(count).toList();
    }

    public void add(String region) {
        int id = ids.incrementAndGet();
        jdbc.update("""
                WITH product AS (INSERT INTO products VALUES (?, 1, ?)),
                     quote AS (INSERT INTO competitor_prices (product_id, competitor_price) VALUES (?, 1))
                INSERT INTO order_lines (product_id, qty, created_at) VALUES (?, 1, now())""", id, region, id, id);
    }

    public void remove(String region) {
        jdbc.update("DELETE FROM products WHERE region = ?", region);
    }

    public void reprice(String region, int price) {
        jdbc.update("""
                UPDATE competitor_prices SET competitor_price = ?
                WHERE product_id IN (SELECT id FROM products WHERE region = ?)""", price, region);
    }

    /** The aggregates that have started since {@link #resetCount}, however they ended. */
    public long queries() {
        return jdbc.queryForObject("SELECT last_value FROM started", Long.class) - baseline;
    }

    public void resetCount() {
        baseline += queries();
    }

    public void awaitQueries(int count) {
        Eventually.until(this::queries, started -> started >= count);
    }

    public int activeQueries() {
        return jdbc.queryForObject("""
                SELECT count(*) FROM pg_stat_activity
                WHERE datname = current_database() AND state = 'active' AND pid <> pg_backend_pid()
                  AND query LIKE '%percentile_cont%'""", Integer.class);
    }

    /** Holds each new aggregate after it has taken its snapshot, so it will return the prices of now. */
    public void closeGate() {
        gatekeeper.execute("SELECT pg_advisory_lock(nextval('gate'))");
    }

    /** Keeps holding those at the gate, and lets later ones by. */
    public void letNewQueriesPass() {
        jdbc.execute("SELECT nextval('gate')");
    }

    public void openGate() {
        gatekeeper.execute("SELECT pg_advisory_unlock_all()");
    }

    public void failQueries(boolean failing) {
        jdbc.execute("SELECT setval('failing', " + (failing ? 1 : 0) + ")");
    }

    @Override
    public void close() {
        pool.close();
    }
}
