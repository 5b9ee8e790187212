package corral.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import corral.postgres.Queries;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Profile;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Seeds an empty database before the web server starts, then keeps its last hour alive. Demo rows have negative
 * ids, and nothing is written while the tables hold any other row. An advisory lock picks one writer from the
 * fleet, and each step is one transaction, so an instance that dies leaves nothing half done.
 */
@Component
@Profile("demo")
@EnableScheduling
@DependsOnDatabaseInitialization
class DemoData implements InitializingBean {

    private static final Logger log = LoggerFactory.getLogger(DemoData.class);

    private static final long LOCK = 0x636f7272616cL; // "corral"
    private static final Duration SEED_LIMIT = Duration.ofMinutes(10);
    private static final int QUOTE_BATCHES = 5;

    private final JdbcTemplate jdbc;
    private final Queries patient;
    private final TransactionTemplate transactions;
    private volatile boolean sawOtherRows;

    DemoData(JdbcTemplate jdbc, Queries queries, TransactionTemplate transactions) {
        this.jdbc = jdbc;
        this.patient = queries.withDeadline(SEED_LIMIT);
        this.transactions = transactions;
    }

    @Override
    public void afterPropertiesSet() {
        transactions.executeWithoutResult(transaction -> {
            allowLongStatements();
            if (!tryLock()) {
                log.info("Waiting for another instance to finish with the demo rows");
                jdbc.execute("SELECT pg_advisory_xact_lock(" + LOCK + ")");
            }
            if (isEmpty()) {
                seed();
            } else if (holdsOnlyDemoRows()) {
                jdbc.execute(sql("feed"));
                jdbc.execute("ANALYZE order_items");
            }
        });
    }

    @Scheduled(initialDelay = 1, fixedDelay = 1, timeUnit = TimeUnit.SECONDS)
    void feed() {
        try {
            transactions.executeWithoutResult(transaction -> {
                // After a laptop's sleep, one step has a whole hour to replace.
                allowLongStatements();
                if (tryLock()
                        && holdsOnlyDemoRows()
                        && isTrue("SELECT fed_until < now() - interval '0.9 s' FROM corral_demo")) {
                    jdbc.execute(sql("feed"));
                }
            });
        } catch (DataAccessException | TransactionException e) {
            log.debug("The demo feed will catch up when Postgres is back", e);
        }
    }

    private void seed() {
        log.info("Seeding demo rows: products");
        jdbc.execute(sql("products"));
        for (int batch = 0; batch < QUOTE_BATCHES; batch++) {
            log.info("Seeding demo rows: competitor quotes, {}%", 100 * batch / QUOTE_BATCHES);
            jdbc.update(sql("quotes"), batch, QUOTE_BATCHES);
        }
        log.info("Seeding demo rows: the last hour's orders");
        jdbc.execute(sql("feed"));
        jdbc.execute("ANALYZE products, competitor_prices, order_items");
        log.info("Seeding demo rows: done");
    }

    private boolean isEmpty() {
        return isTrue("""
                SELECT NOT EXISTS (SELECT FROM products)
                   AND NOT EXISTS (SELECT FROM competitor_prices)
                   AND NOT EXISTS (SELECT FROM order_items)""");
    }

    private boolean holdsOnlyDemoRows() {
        boolean only = isTrue("SELECT to_regclass('corral_demo') IS NOT NULL") && isTrue("""
                SELECT (SELECT max(id) < 0 FROM products)
                   AND (SELECT max(id) < 0 FROM competitor_prices)
                   AND (SELECT coalesce(max(id), -1) < 0 FROM order_items)""");
        if (!only && !sawOtherRows) {
            log.warn("The tables hold rows that are not the demo's, so its feed has stopped, and its regions will have"
                    + " no recent sales in an hour. It resumes when the rows with ids from 0 up are gone.");
        }
        sawOtherRows = !only;
        return only;
    }

    private boolean tryLock() {
        return isTrue("SELECT pg_try_advisory_xact_lock(" + LOCK + ")");
    }

    /** Lifts the usual deadlines, which are meant for the aggregate, until this transaction ends. */
    private void allowLongStatements() {
        patient.applyToTransaction();
        jdbc.execute((ConnectionCallback<Boolean>) (Connection connection) -> {
            connection.setNetworkTimeout(Runnable::run, (int) SEED_LIMIT.toMillis());
            return true;
        });
    }

    private boolean isTrue(String query) {
        return Boolean.TRUE.equals(jdbc.queryForObject(query, Boolean.class));
    }

    private static String sql(String name) {
        try {
            return new ClassPathResource(name + ".sql", DemoData.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
