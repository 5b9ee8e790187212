package corral.demo;

import static org.assertj.core.api.Assertions.assertThat;

import corral.postgres.Queries;
import corral.support.Database;
import corral.support.Eventually;
import corral.support.PostgresServer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

class DemoDataTest {

    private static final JdbcTemplate seeded = migrated();

    @BeforeAll
    static void threeInstancesStartAtOnce() {
        Stream.generate(() -> CompletableFuture.runAsync(
                        demoData(seeded)::afterPropertiesSet, task -> new Thread(task).start()))
                .limit(3)
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void itSeedsOnceWithRegionsOfUnequalSizeAndBelievablePrices() {
        assertThat(count(seeded, "competitor_prices")).isEqualTo(2_880_000);
        assertThat(seeded.queryForList(
                        "SELECT region FROM products GROUP BY 1 ORDER BY count(*) DESC, 1", String.class))
                .hasSize(207)
                .startsWith("eu", "us")
                .endsWith("store-200");
        assertThat(count(seeded, "competitor_prices WHERE competitor_price NOT BETWEEN 5 AND 2000"))
                .isZero();
    }

    @Test
    void theFeedMovesOrdersAndQuotes() {
        String orders = "SELECT min(id) FROM order_items";
        String quotes = "SELECT sum(competitor_price) FROM competitor_prices";
        String ordersBefore = seeded.queryForObject(orders, String.class);
        String quotesBefore = seeded.queryForObject(quotes, String.class);

        Eventually.until(() -> {
            demoData(seeded).feed();
            return !seeded.queryForObject(orders, String.class).equals(ordersBefore);
        });

        assertThat(seeded.queryForObject(quotes, String.class)).isNotEqualTo(quotesBefore);
    }

    @Test
    void aRestartTheNextDayFindsAFullHourAndNothingOlder() {
        seeded.execute("""
                UPDATE order_items SET id = id + 14 * 86400, created_at = created_at - interval '1 day';
                UPDATE corral_demo SET fed_until = fed_until - interval '1 day'""");

        demoData(seeded).afterPropertiesSet();

        assertThat(count(seeded, "order_items")).isEqualTo(14 * 3600);
        assertThat(count(seeded, "order_items WHERE created_at < now() - interval '62 minutes'"))
                .isZero();
    }

    @Test
    void theFeedStandsStillWhileSomeoneElsesRowIsThere() {
        seeded.execute("""
                INSERT INTO order_items (product_id, qty, created_at) VALUES (-1, 1, now() - interval '2 days');
                UPDATE corral_demo SET fed_until = fed_until - interval '10 seconds'""");
        String before = seeded.queryForObject("SELECT fed_until::text FROM corral_demo", String.class);

        demoData(seeded).feed();

        assertThat(seeded.queryForObject("SELECT fed_until::text FROM corral_demo", String.class))
                .isEqualTo(before);
        assertThat(seeded.update("DELETE FROM order_items WHERE id > 0")).isEqualTo(1);
    }

    @Test
    void itWritesNothingIntoADatabaseThatHoldsOtherRows() {
        JdbcTemplate own = migrated();
        own.execute("INSERT INTO order_items (id, product_id, qty, created_at) VALUES (-1, 1, 1, '2001-01-01')");

        demoData(own).afterPropertiesSet();
        demoData(own).feed();

        assertThat(count(own, "order_items")).isEqualTo(1);
        assertThat(count(own, "products")).isZero();
    }

    private static DemoData demoData(JdbcTemplate jdbc) {
        return new DemoData(
                jdbc,
                Queries.on(jdbc.getDataSource(), Duration.ofSeconds(5)),
                new TransactionTemplate(new JdbcTransactionManager(jdbc.getDataSource())));
    }

    private static JdbcTemplate migrated() {
        Database database = PostgresServer.shared().createDatabase();
        JdbcTemplate jdbc = database.jdbc();
        Flyway.configure().dataSource(jdbc.getDataSource()).load().migrate();
        return jdbc;
    }

    private static long count(JdbcTemplate jdbc, String rows) {
        return jdbc.queryForObject("SELECT count(*) FROM " + rows, Long.class);
    }
}
