package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Catalog;
import corral.support.Eventually;
import corral.support.Instance;
import corral.support.RedisServer;
import corral.support.TestScheduler;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What listing the regions costs Postgres. */
class LargeCatalogTest {

    /** No index can serve this view. Each listing counts itself, and takes as long as the table says. */
    private static final String SLOW_VIEW = """
            CREATE SEQUENCE listings MINVALUE 0; SELECT nextval('listings');
            CREATE TABLE pace AS SELECT 0.2 AS seconds;
            CREATE FUNCTION scan() RETURNS boolean LANGUAGE plpgsql AS $$
            BEGIN
                IF current_query() NOT LIKE '%percentile_cont%' THEN
                    PERFORM nextval('listings'), pg_sleep(seconds) FROM pace;
                END IF;
                RETURN true;
            END $$;
            ALTER TABLE products RENAME TO article;
            CREATE VIEW products AS SELECT id, category_id, lower(region) AS region FROM article WHERE (SELECT scan())""";

    @AutoClose
    private final Catalog catalog = new Catalog();

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    private final TestScheduler clock = new TestScheduler(Duration.ZERO);

    @AutoClose
    private final Instance service =
            new Instance().with(clock).with(catalog.database().arguments()).with(redis.arguments());

    @Test
    void withOurIndexAListingCostsByRegionsAndNotByRows() {
        catalog.jdbc().execute("""
                INSERT INTO products SELECT n, 1, 'r' || n % 3 FROM generate_series(1, 100000) AS n;
                ANALYZE products""");
        service.start();

        assertThat(service.get("").body()).isEqualTo("{\"regions\":[\"r0\",\"r1\",\"r2\"]}");

        // The table alone has over 600 pages.
        assertThat(count("""
                SELECT sum(shared_blks_hit + shared_blks_read) FROM pg_stat_statements JOIN pg_database ON oid = dbid
                WHERE datname = current_database() AND query ~ 'SELECT (DISTINCT )?region' AND query !~ 'EXPLAIN|pg_stat'""")).isBetween(1L, 50L);
    }

    @Test
    void withoutAnIndexListingsAreSpacedByWhatTheLastOneCostEvenIfItTimedOut() {
        catalog.add("eu");
        catalog.jdbc().execute(SLOW_VIEW);
        service.with("--pricing.cache.query-timeout=1s").start();
        assertThat(service.get("").body()).contains("eu");

        mistypeFor(9, 404);
        assertThat(listings()).as("after a scan of 0.2 s").isEqualTo(1);

        catalog.jdbc().execute("INSERT INTO article VALUES (-1, 1, 'new'), (-2, 1, 'announced')");
        assertThat(service.invalidate("announced").status()).isEqualTo(204);
        assertThat(service.get("announced").status()).isEqualTo(200);
        clock.advance(Duration.ofMinutes(2));
        assertThat(service.get("new").status()).isEqualTo(200);

        catalog.jdbc().execute("UPDATE pace SET seconds = 5");
        clock.advance(Duration.ofMinutes(2));
        mistypeFor(45, 503);
        assertThat(listings()).as("after a scan that timed out").isEqualTo(3);
        assertThat(service.get("").body()).contains("eu");
        assertThat(service.get("eu").price()).isEqualTo(1);
    }

    private void mistypeFor(int seconds, int status) {
        for (int second = 0; second < seconds; second++) {
            assertThat(service.get("typo-" + second).status()).isEqualTo(status);
            Eventually.until(clock::isIdle);
            clock.advance(Duration.ofSeconds(1));
        }
    }

    private long listings() {
        return count("SELECT last_value FROM listings");
    }

    private long count(String sql) {
        return catalog.jdbc().queryForObject(sql, Long.class);
    }
}
