package corral.postgres;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/**
 * With the guard off, lets the herd queue for a connection for Hikari's default 30 s, as it would in an
 * unprotected service. The short configured wait would shed load by itself, and hide the thing being shown.
 */
public class PostgresPool extends HikariDataSource {

    private static final Duration UNGUARDED = Duration.ofSeconds(30);

    private volatile BooleanSupplier guarded = () -> true;

    /** The cache is made after the pool, because it needs the database's name. */
    public void followGuard(BooleanSupplier isOn) {
        guarded = isOn;
    }

    /** A running pool would take up to 30 s to notice {@code setConnectionTimeout}. */
    @Override
    public Connection getConnection() throws SQLException {
        return !guarded.getAsBoolean() && getHikariPoolMXBean() instanceof HikariPool pool
                ? pool.getConnection(UNGUARDED.toMillis())
                : super.getConnection();
    }
}
