package corral.prices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import com.google.common.base.Ticker;
import corral.postgres.Queries;
import corral.support.Database;
import corral.support.PostgresServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import tools.jackson.databind.json.JsonMapper;

/** Which plans the price query gets on a direct connection, as Postgres itself counts them. */
class PricePlansTest {

    /** Postgres makes five plans for a prepared statement before it considers one that it can reuse. */
    private static final Plans FIVE_FRESH_THEN_REUSED = new Plans(5, 15);

    private static final String STORE_PRICES =
            "[{\"categoryId\":1,\"marketPrice\":10.00,\"median\":10.00,\"demandLastHour\":100000}]}";

    private record Plans(int fresh, int reused) {}

    private final Database database = PostgresServer.shared().createDatabase();

    @AutoClose("destroy")
    private final SingleConnectionDataSource connection = new SingleConnectionDataSource(
            database.url() + "?prepareThreshold=0", database.user(), database.password(), true);

    private final JdbcTemplate session = new JdbcTemplate(connection);
    private Duration now = Duration.ZERO;
    private PriceQuery query;

    @BeforeEach
    void migrate() {
        Flyway.configure().dataSource(database.jdbc().getDataSource()).load().migrate();
        session.execute("ALTER TABLE products SET (autovacuum_enabled = false)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "ALTER TABLE products DROP CONSTRAINT region_is_a_lower_case_code, ALTER region TYPE varchar"
            })
    void smallRegionsShareOnePlan(String change) throws IOException {
        session.execute(change);
        add("store", 200, 10);
        start();

        loadTwentyStores();

        assertThat(prepared()).containsExactly(FIVE_FRESH_THEN_REUSED);
    }

    @Test
    void aLargeRegionNeverRunsThePreparedStatement() throws IOException {
        add("store", 200, 10);
        add("market", 1, 150);
        start();
        loadTwentyStores();
        List<Plans> before = prepared();

        for (int i = 0; i < 10; i++) {
            assertThat(query.load("market-1").text()).endsWith(":1500000}]}");
        }

        assertThat(prepared()).hasSize(1).isEqualTo(before);
    }

    @Test
    void aSmallRegionAmongLargeOnesGetsNoSequentialScan() throws IOException {
        add("market", 3, 3000);
        add("store", 1, 10);
        start();
        for (int i = 0; i < 6; i++) {
            query.load("market-1");
        }

        assertThat(sequentialScansOfTenLoads("store-1")).isZero();
    }

    @Test
    void aRegionThatHasGrownLargeSpoilsThePlanOfSmallOnesForAMinuteAtMost() throws IOException {
        add("store", 3, 10);
        start();
        add("market", 3, 3000);
        session.execute("ANALYZE");
        for (int i = 0; i < 6; i++) {
            query.load("market-1");
        }

        now = now.plusMinutes(1);

        assertThat(sequentialScansOfTenLoads("store-1")).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM pg_statistic WHERE starelid = 'products'::regclass",
                "ALTER TABLE products RENAME TO article; CREATE VIEW products AS TABLE article",
                "ALTER TABLE products ALTER region TYPE char(12), DROP CONSTRAINT region_is_a_lower_case_code; ANALYZE",
                "CREATE TABLE more_products () INHERITS (products)",
                "ALTER VIEW pg_stats RENAME TO unreadable"
            })
    void withoutUsableStatisticsEveryLoadIsPlannedAfresh(String change) throws IOException {
        add("store", 200, 10);
        session.execute("ANALYZE; SET allow_system_table_mods = on;" + change);
        startWithoutAnalyzing();

        loadTwentyStores();

        assertThat(prepared()).isEmpty();
    }

    @Test
    void theStatisticsAreReadOnceAMinuteAndOnlyAfterALoadThatWorked() throws IOException {
        add("store", 200, 10);
        start();
        loadTwentyStores();
        assertThat(lookups()).isEqualTo(1);

        now = now.plusMinutes(1);
        session.execute("ALTER TABLE order_items RENAME TO gone");
        assertThatException().isThrownBy(() -> query.load("store-1"));
        assertThat(lookups()).isEqualTo(1);

        session.execute("ALTER TABLE gone RENAME TO order_items");
        loadTwentyStores();
        assertThat(lookups()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE competitor_prices ALTER competitor_price TYPE float8",
                "ALTER TABLE products ALTER category_id TYPE numeric(9, 2), ALTER region TYPE varchar(12)",
                "ALTER TABLE order_items RENAME TO old; CREATE TABLE order_items AS TABLE old; TRUNCATE old"
            })
    void aSchemaChangeUnderThePreparedStatementStillGivesTheRightPrices(String change) throws IOException {
        add("store", 200, 10);
        start();
        loadTwentyStores();

        database.jdbc().execute(change);

        loadTwentyStores();
        assertThat(prepared()).singleElement().matches(plans -> plans.fresh() + plans.reused() == 40);
    }

    /** The view hides the order lines from a query that has lost its settings. */
    @Test
    void thePreparedStatementRunsUnderTheDeadline() throws IOException {
        add("store", 200, 10);
        session.execute("""
                ALTER TABLE order_items RENAME TO order_lines;
                CREATE VIEW order_items AS
                    SELECT * FROM order_lines WHERE current_setting('statement_timeout') = '30s'""");
        start();

        loadTwentyStores();

        assertThat(prepared()).containsExactly(FIVE_FRESH_THEN_REUSED);
    }

    /** Adds the regions name-1, name-2 and so on. Each product has one quote and one order line. */
    private void add(String name, int regions, int productsEach) {
        session.update("""
                WITH added AS (
                    INSERT INTO products
                    SELECT (SELECT count(*) FROM products) + row_number() OVER (ORDER BY region), 1, ? || '-' || region
                    FROM generate_series(1, ?) AS region, generate_series(1, ?)
                    RETURNING id
                ),
                quoted AS (INSERT INTO competitor_prices (product_id, competitor_price) SELECT id, 10 FROM added)
                INSERT INTO order_items (product_id, qty) SELECT id, 10000 FROM added""", name, regions, productsEach);
    }

    private void start() throws IOException {
        session.execute("ANALYZE");
        startWithoutAnalyzing();
    }

    /** Makes the first load too, after which the statistics are read. */
    private void startWithoutAnalyzing() throws IOException {
        Queries queries = Queries.on(connection, Duration.ofSeconds(30));
        SchemaCheck schema = new SchemaCheck(queries);
        LargeRegions large = new LargeRegions(queries, new Ticker() {
            @Override
            public long read() {
                return now.toNanos();
            }
        });
        query = new PriceQuery(queries, schema, new RegionQuery(queries, schema), large, JsonMapper.shared());
        query.load("store-1");
    }

    private void loadTwentyStores() {
        for (int store = 1; store <= 20; store++) {
            assertThat(query.load("store-" + store).text()).endsWith(STORE_PRICES);
        }
    }

    private List<Plans> prepared() {
        return session.query(
                "SELECT custom_plans, generic_plans FROM pg_prepared_statements WHERE statement LIKE '%percentile_cont%'",
                (row, number) -> new Plans(row.getInt(1), row.getInt(2)));
    }

    /** A session holds on to its counts of scans for as long as its transaction lasts. */
    private long sequentialScansOfTenLoads(String store) {
        String count = "SELECT sum(seq_scan) FROM pg_stat_xact_user_tables";
        session.execute("BEGIN");
        long before = session.queryForObject(count, Long.class);
        for (int i = 0; i < 10; i++) {
            assertThat(query.load(store).text()).endsWith(STORE_PRICES);
        }
        long after = session.queryForObject(count, Long.class);
        session.execute("COMMIT");
        return after - before;
    }

    private long lookups() {
        return session.queryForObject("""
                SELECT sum(calls) FROM pg_stat_statements JOIN pg_database ON oid = dbid
                WHERE datname = current_database() AND query LIKE '%most_common_vals%'""", Long.class);
    }
}
