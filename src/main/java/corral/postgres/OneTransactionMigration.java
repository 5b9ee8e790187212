package corral.postgres;

import com.google.common.reflect.Reflection;
import java.lang.reflect.InvocationTargetException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.configuration.Configuration;
import org.springframework.boot.flyway.autoconfigure.FlywayMigrationStrategy;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Runs all of Flyway in one transaction. Left alone, Flyway sets its session's role and search path in one
 * transaction and restores them in another, which a pooler may send to another session. One transaction also gives
 * each of its statements the deadline.
 */
public final class OneTransactionMigration implements FlywayMigrationStrategy {

    private static final Set<String> ENDS_A_TRANSACTION = Set.of("commit", "setAutoCommit");

    private final Queries queries;

    public OneTransactionMigration(Queries queries) {
        this.queries = queries;
    }

    @Override
    public void migrate(Flyway flyway) {
        Configuration configuration = flyway.getConfiguration();
        try (Connection connection = configuration.getDataSource().getConnection()) {
            connection.setAutoCommit(false);
            SingleConnectionDataSource transaction = new SingleConnectionDataSource(withoutCommits(connection), true);
            JdbcTemplate jdbc = new JdbcTemplate(transaction);
            jdbc.execute(queries.settingsSql());
            String role = jdbc.queryForObject("SHOW role", String.class);
            Flyway.configure(configuration.getClassLoader())
                    .configuration(configuration)
                    .dataSource(transaction)
                    .load()
                    .migrate();
            // Flyway restores the search path, but leaves a role set where there was none.
            jdbc.queryForObject("SELECT set_config('role', ?, false)", String.class, role);
            connection.commit();
        } catch (SQLException e) {
            throw new FlywayException(e);
        }
    }

    private static Connection withoutCommits(Connection connection) {
        return Reflection.newProxy(Connection.class, (proxy, method, arguments) -> {
            try {
                return ENDS_A_TRANSACTION.contains(method.getName()) ? null : method.invoke(connection, arguments);
            } catch (InvocationTargetException e) {
                throw e.getTargetException();
            }
        });
    }
}
