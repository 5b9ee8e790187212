package corral.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;

/**
 * Runs each query under settings that end with its transaction, because behind a pooler the session is shared with
 * other clients. The settings and the query travel together, so they are one transaction and one round trip.
 */
public final class Queries {

    private static final String INVALID_VALUE = "22023";
    private static final String UNKNOWN_SETTING = "42704";

    // When the driver gives a statement a name, under which the session keeps it.
    private static final int NEVER = 0;
    private static final int AT_ONCE = 1;

    private final NamedParameterJdbcTemplate jdbc;
    private final DirectConnections direct;
    private final Map<String, String> settings;
    private final String settingsSql;

    private Queries(NamedParameterJdbcTemplate jdbc, DirectConnections direct, Map<String, String> settings) {
        this.jdbc = jdbc;
        this.direct = direct;
        this.settings = settings;
        this.settingsSql = settings.entrySet().stream()
                .map(setting -> "set_config('" + setting.getKey() + "', '" + setting.getValue() + "', true)")
                .collect(joining(", ", "SELECT pg_backend_pid(), ", ""));
    }

    /** Connects once, to learn whether this server can watch for a client that has gone. */
    public static Queries on(DataSource dataSource, Duration deadline) {
        Queries queries = new Queries(new NamedParameterJdbcTemplate(dataSource), new DirectConnections(), Map.of())
                .withDeadline(deadline)
                // The driver gives the session the JVM's zone, which would shift a timestamp that has none.
                .with("TimeZone", "UTC")
                // One query is one process, so the limiter's count is the database's load.
                .with("max_parallel_workers_per_gather", "0")
                // Compiling a plan costs more than it saves.
                .with("jit", "off")
                // The median sorts a category's quotes, and should not spill to disk.
                .with("work_mem", "32MB");
        // Postgres also stops a query whose client has gone. Some platforms cannot tell, and reject the setting.
        Queries watching = queries.with("client_connection_check_interval", "200");
        try {
            watching.applyToTransaction();
            return watching;
        } catch (DataAccessException e) {
            if (hasState(e, INVALID_VALUE) || hasState(e, UNKNOWN_SETTING)) {
                return queries;
            }
            throw e;
        }
    }

    /** Whether Postgres reported this SQLSTATE. */
    public static boolean hasState(DataAccessException failure, String state) {
        return failure.getCause() instanceof SQLException cause && state.equals(cause.getSQLState());
    }

    /** Postgres stops the query itself. A client that merely gives up leaves it running. */
    public Queries withDeadline(Duration deadline) {
        return with("statement_timeout", Long.toString(deadline.toMillis()));
    }

    /** A copy with one more setting. Both arguments go into the SQL as they are, so they must be constants. */
    public Queries with(String name, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(name, value);
        return new Queries(jdbc, direct, more);
    }

    public <T> List<T> list(String sql, RowMapper<T> mapper) {
        return list(sql, Map.of(), mapper);
    }

    /** Postgres plans the query afresh, for these very parameters. */
    public <T> List<T> list(String sql, Map<String, ?> parameters, RowMapper<T> mapper) {
        return execute(sql, parameters, mapper, false);
    }

    /**
     * On a direct connection the query stays prepared, and Postgres may reuse one plan for all parameters.
     *
     * <p>Its text must be one that {@link #list} never gets, because the driver finds a prepared statement by its
     * text. And each parameter must have a type. Otherwise the driver ends the transaction between the settings and
     * the query, which then has no deadline.
     */
    public <T> List<T> listPrepared(String sql, Map<String, ?> parameters, RowMapper<T> mapper) {
        return execute(sql, parameters, mapper, true);
    }

    /** Runs a query whose rows do not matter. */
    public void run(String sql) {
        list(sql, (row, number) -> number);
    }

    /** Applies the settings to the rest of the Spring transaction that this thread is in. */
    public void applyToTransaction() {
        jdbc.getJdbcOperations().execute(settingsSql());
    }

    String settingsSql() {
        return settingsSql;
    }

    private <T> List<T> execute(String sql, Map<String, ?> parameters, RowMapper<T> mapper, boolean prepared) {
        return requireNonNull(jdbc.execute(settingsSql + ";" + sql, parameters, (PreparedStatement statement) -> {
            PGConnection connection = statement.getConnection().unwrap(PGConnection.class);
            boolean named = prepared && direct.contains(connection);
            statement.unwrap(PGStatement.class).setPrepareThreshold(named ? AT_ONCE : NEVER);
            statement.execute();
            try (ResultSet applied = statement.getResultSet()) {
                applied.next();
                direct.learn(connection, applied.getInt("pg_backend_pid"));
            }
            statement.getMoreResults();
            try (ResultSet rows = statement.getResultSet()) {
                return new RowMapperResultSetExtractor<>(mapper).extractData(rows);
            }
        }));
    }
}
