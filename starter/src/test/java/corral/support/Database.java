package corral.support;

import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** One database on a {@link PostgresServer}. */
public record Database(String host, int port, String name, String user, String password) {

    public String url() {
        return "jdbc:postgresql://%s:%d/%s".formatted(host, port, name);
    }

    /** Opens a connection per statement, so there is nothing to close. */
    public JdbcTemplate jdbc() {
        return new JdbcTemplate(new DriverManagerDataSource(url(), user, password));
    }

    /** The command-line arguments that point a service at it. */
    public List<String> arguments() {
        return List.of(
                "--spring.datasource.url=" + url(),
                "--spring.datasource.username=" + user,
                "--spring.datasource.password=" + password);
    }

    public Database through(TcpProxy proxy) {
        return new Database("127.0.0.1", proxy.port(), name, user, password);
    }

    /** How many aggregates Postgres itself has seen run to their end. */
    public long completedAggregates() {
        return jdbc().queryForObject("""
                SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
                WHERE query LIKE '%percentile_cont%'
                  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())""", Long.class);
    }
}
