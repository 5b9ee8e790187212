package corral.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.zaxxer.hikari.HikariConfig;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/**
 * A short name for where the rows come from, so that deployments that share a Redis never serve each other's
 * entries. It is the same through a pooler and on a physical replica, and so also on a physical clone.
 */
public final class RowSource implements Supplier<String> {

    private static final String NOT_PERMITTED = "42501";

    /** Reads only the catalog, so it does not wait for a locked table. */
    private static final String RELATIONS = """
            SELECT (SELECT oid FROM pg_database WHERE datname = current_database()) AS database,
                   string_agg(format('%I.%I', nspname, relname), ' ' ORDER BY relname) AS relations,
                   bool_or(relkind NOT IN ('r', 'p', 'm') OR relrowsecurity) AS depends_on_reader,
                   format('%I %I', session_user, current_user) AS reader
            FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
            WHERE pg_class.oid IN (SELECT to_regclass(name) FROM unnest(ARRAY[:relations]) AS name)""";

    private final String name;

    /** @param relations the tables or views that the service reads, as its queries name them */
    public RowSource(Queries queries, HikariConfig pool, List<String> relations) {
        Properties driver = driverSettings(pool);
        String description = queries.list(RELATIONS, Map.of("relations", relations), (row, number) -> {
                    List<String> parts = new ArrayList<>();
                    parts.add(row.getString("database"));
                    parts.add(row.getString("relations"));
                    // A view or a row policy can choose rows by the role, or by a setting such as a tenant's id.
                    if (row.getBoolean("depends_on_reader")) {
                        parts.add(row.getString("reader"));
                        parts.add(driver.getProperty("options"));
                        parts.add(pool.getConnectionInitSql());
                    }
                    return String.join("\n", parts);
                })
                .get(0);
        this.name = Hashing.sha256()
                .hashString(cluster(queries, driver) + "\n" + description, UTF_8)
                .toString()
                .substring(0, 12);
    }

    @Override
    public String get() {
        return name;
    }

    /** What the driver makes of the URL and the pool's properties together. */
    private static Properties driverSettings(HikariConfig pool) {
        String url = pool.getJdbcUrl();
        Properties settings = new Properties();
        try {
            for (DriverPropertyInfo setting :
                    DriverManager.getDriver(url).getPropertyInfo(url, pool.getDataSourceProperties())) {
                settings.setProperty(setting.name, String.valueOf(setting.value));
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        return settings;
    }

    /** Where the cluster's identifier is withheld, its address stands in: fewer instances share, and none wrongly. */
    private static String cluster(Queries queries, Properties driver) {
        try {
            return queries.list("SELECT system_identifier FROM pg_control_system()", (row, number) -> row.getString(1))
                    .get(0);
        } catch (DataAccessException e) {
            if (Queries.hasState(e, NOT_PERMITTED)) {
                return driver.getProperty("PGHOST") + ":" + driver.getProperty("PGPORT") + "/"
                        + driver.getProperty("PGDBNAME");
            }
            throw e;
        }
    }
}
