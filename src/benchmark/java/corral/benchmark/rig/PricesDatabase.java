package corral.benchmark.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.support.Database;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.flywaydb.core.Flyway;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The pricing tables, with the switches and counters of instruments.sql. */
public final class PricesDatabase implements AutoCloseable {
    /**
     * What Postgres saw of the aggregate.
     *
     * @param peak the most that ran at once
     */
    public record Queries(long started, long peak) {}

    private final Database database;
    private final SingleConnectionDataSource connection;
    private final JdbcTemplate jdbc;

    PricesDatabase(Database database) {
        this.database = database;
        this.connection = new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);
        this.jdbc = new JdbcTemplate(connection);
        Flyway.configure()
                .dataSource(database.url(), database.user(), database.password())
                .load()
                .migrate();
        jdbc.execute(sql("instruments.sql"));
    }

    public Database address() {
        return database;
    }

    public static List<String> stores(int count) {
        return IntStream.range(0, count).mapToObj(n -> "store-" + n).toList();
    }

    public void addRegions(List<String> regions, int productsEach) {
        jdbc.update(sql("regions.sql"), regions.toArray(String[]::new), productsEach);
        // Now, so that autovacuum does not do it during a measurement.
        jdbc.execute("VACUUM ANALYZE products, competitor_prices, order_rows");
    }

    /** For throughput, since they cost more than a small region's query. */
    public void removeInstruments() {
        jdbc.execute("DROP VIEW order_items; ALTER TABLE order_rows RENAME TO order_items");
    }

    /** The shop's table. */
    public void addItems(int rows) {
        jdbc.execute("CREATE TABLE items (id bigint PRIMARY KEY, version bigint NOT NULL, name text NOT NULL)");
        jdbc.update("INSERT INTO items SELECT id, 0, md5(id::text) FROM generate_series(0, ? - 1) AS id", rows);
        jdbc.execute("VACUUM ANALYZE items");
    }

    public void raisePrices(String region) {
        jdbc.update("""
                UPDATE competitor_prices SET competitor_price = competitor_price + 1
                WHERE product_id IN (SELECT id FROM products WHERE region = ?)""", region);
    }

    /** From now on each aggregate waits this long before it reads its rows. */
    public void answerAfter(Duration delay) {
        script("answer", delay);
    }

    public void fail() {
        script("fail", Duration.ZERO);
    }

    /** Lets a queued herd through with empty results, and returns once it has gone. */
    public void drain() {
        script("skip", Duration.ZERO);
        Wait.briefly().during(Duration.ofMillis(100)).until(() -> runningFor().isEmpty());
    }

    /** The application name of a client whose aggregate is running. */
    public Optional<String> runningFor() {
        return jdbc
                .queryForList("SELECT application_name FROM running JOIN pg_stat_activity USING (pid)", String.class)
                .stream()
                .findAny();
    }

    public void resetCounts() {
        jdbc.execute("""
                SELECT setval('started', 0), setval('peak', 0),
                       pg_stat_statements_reset(0, oid) FROM pg_database WHERE datname = current_database()""");
    }

    public Queries queries() {
        return jdbc.queryForObject(
                "SELECT started.last_value, peak.last_value FROM started, peak",
                (row, number) -> new Queries(row.getLong(1), row.getLong(2)));
    }

    /** Finished statements that read products: aggregates, and listings of the regions. */
    public long statements() {
        return jdbc.queryForObject("""
                SELECT coalesce(sum(calls), 0) FROM pg_stat_statements JOIN pg_database ON oid = dbid
                WHERE datname = current_database() AND query LIKE ?""", Long.class, "%FROM products%");
    }

    public long connections() {
        return jdbc.queryForObject(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()", Long.class);
    }

    String version() {
        return jdbc.queryForObject("SHOW server_version", String.class);
    }

    @Override
    public void close() {
        connection.destroy();
    }

    private void script(String action, Duration delay) {
        jdbc.update("UPDATE script SET action = ?, delay = ? * interval '1 ms'", action, delay.toMillis());
    }

    private static String sql(String name) {
        try {
            return new ClassPathResource(name, PricesDatabase.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
