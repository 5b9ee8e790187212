package corral.cache.promises;

import com.google.common.util.concurrent.Uninterruptibles;
import com.zaxxer.hikari.HikariDataSource;
import corral.cache.Cache;
import corral.support.Database;
import corral.support.Eventually;
import corral.support.PostgresServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.jdbc.core.JdbcTemplate;

/** A table in Postgres, read by a loader that is counted and can be held after it has read. Each key starts at 0. */
final class Source implements Cache.Loader<Integer> {

    private static final JdbcTemplate JDBC = connect();

    private final AtomicInteger started = new AtomicInteger();
    private final AtomicInteger finished = new AtomicInteger();
    private final AtomicInteger peak = new AtomicInteger();
    private volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);
    private volatile Duration cost = Duration.ZERO;

    Source() {
        JDBC.update("DELETE FROM versions");
    }

    /** The query for the key "bad" is always cancelled by the server. */
    @Override
    public Integer load(String key) {
        CompletableFuture<Void> myGate = gate;
        Integer version;
        try {
            version = JDBC.queryForObject("SELECT version_of(?)", Integer.class, key);
        } finally {
            peak.accumulateAndGet(started.incrementAndGet() - finished.get(), Math::max);
            myGate.join();
            Uninterruptibles.sleepUninterruptibly(cost);
            finished.incrementAndGet();
        }
        return version;
    }

    /** Changes the key's row, and returns its new version. */
    int write(String key) {
        return JDBC.queryForObject("""
                INSERT INTO versions VALUES (?, 1)
                ON CONFLICT (key) DO UPDATE SET version = versions.version + 1 RETURNING version""", Integer.class, key);
    }

    void take(Duration time) {
        cost = time;
    }

    /** Holds each load that starts from now on. Running the result lets those loads go. */
    Runnable closeGate() {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        gate = closed;
        return () -> closed.complete(null);
    }

    /** Keeps holding those at the gate, and lets later ones by. */
    void letNewLoadsPass() {
        gate = CompletableFuture.completedFuture(null);
    }

    void openGate() {
        gate.complete(null);
    }

    int started() {
        return started.get();
    }

    int finished() {
        return finished.get();
    }

    /** The most loads that ran at once. */
    int peak() {
        return peak.get();
    }

    void awaitStarted(int count) {
        Eventually.until(this::started, loads -> loads >= count);
    }

    private static JdbcTemplate connect() {
        Database database = PostgresServer.shared().createDatabase();
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(database.url());
        pool.setUsername(database.user());
        pool.setPassword(database.password());
        pool.setMaximumPoolSize(4);
        JdbcTemplate jdbc = new JdbcTemplate(pool);
        jdbc.execute("""
                CREATE TABLE versions (key text PRIMARY KEY, version int);
                CREATE FUNCTION version_of(wanted text) RETURNS int LANGUAGE plpgsql AS $$
                BEGIN
                    IF wanted = 'bad' THEN RAISE query_canceled; END IF;
                    RETURN coalesce((SELECT version FROM versions WHERE key = wanted), 0);
                END $$""");
        return jdbc;
    }
}
