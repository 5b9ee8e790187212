package corral.lab;

import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Postgres's own account of the price aggregate. */
@Component
class Postgres {

    /** Bound as a parameter, so that the statements below do not count themselves. */
    private static final String AGGREGATE = "%percentile_cont%";

    /** The slow-database fault holds a recompute in pg_sleep before its aggregate starts. */
    private static final String SLOWED = "%pg_sleep%";

    private final JdbcClient jdbc;

    Postgres(JdbcClient jdbc) {
        this.jdbc = jdbc;
        jdbc.sql("CREATE EXTENSION IF NOT EXISTS pg_stat_statements").update();
    }

    /** How many aggregates have run to the end. Postgres does not count cancelled ones. */
    long finished() {
        return jdbc.sql("""
                        SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
                        WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                          AND query LIKE ?""").param(AGGREGATE).query(Long.class).single();
    }

    /** How many are running now, leaving out parallel workers. */
    int running() {
        return jdbc.sql("""
                        SELECT count(*) FROM pg_stat_activity
                        WHERE datname = current_database() AND state = 'active' AND backend_type = 'client backend'
                          AND (query LIKE ? OR query LIKE ?)""").params(AGGREGATE, SLOWED).query(Integer.class).single();
    }
}
