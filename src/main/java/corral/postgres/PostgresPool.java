package corral.postgres;

import com.google.common.base.Stopwatch;
import com.zaxxer.hikari.HikariDataSource;
import corral.cache.CacheProperties;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * With the guard off, lets the herd queue for a connection for Hikari's default 30 s, as it would in an
 * unprotected service. The short configured wait would shed load by itself, and hide the thing being shown.
 * A switch of any setting sends the queue away, so that a cure does not have to wait behind the herd that it ends.
 */
public class PostgresPool extends HikariDataSource {

    private static final Duration UNGUARDED = Duration.ofSeconds(30);

    private volatile Supplier<@Nullable CacheProperties> settings = () -> null;

    /** The cache is made after the pool, because it needs the database's name. */
    public void follow(Supplier<@Nullable CacheProperties> inForce) {
        settings = inForce;
    }

    @Override
    public Connection getConnection() throws SQLException {
        CacheProperties arrivedUnder = settings.get();
        if (arrivedUnder == null || arrivedUnder.guard()) {
            return super.getConnection();
        }
        Stopwatch waited = Stopwatch.createStarted();
        while (true) {
            try {
                return super.getConnection();
            } catch (SQLTransientConnectionException noneFree) {
                if (!arrivedUnder.equals(settings.get()) || waited.elapsed().compareTo(UNGUARDED) >= 0) {
                    throw noneFree;
                }
            }
        }
    }
}
