package corral;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import corral.cache.Switchboard;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/**
 * With the guard off, lets the herd queue for a connection for Hikari's default 30 s, as it would in an
 * unprotected service. The short configured wait would shed load by itself, and hide the thing being shown.
 */
class PostgresPool extends HikariDataSource {

    private static final Duration UNGUARDED = Duration.ofSeconds(30);

    private final Switchboard switchboard;

    PostgresPool(Switchboard switchboard) {
        this.switchboard = switchboard;
    }

    /** A running pool would take up to 30 s to notice {@code setConnectionTimeout}. */
    @Override
    public Connection getConnection() throws SQLException {
        return !switchboard.settings().guard() && getHikariPoolMXBean() instanceof HikariPool pool
                ? pool.getConnection(UNGUARDED.toMillis())
                : super.getConnection();
    }
}
