package corral;

import com.zaxxer.hikari.HikariDataSource;
import corral.cache.CacheProperties;
import corral.cache.Switchboard;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The connection pool, set up so that no query outlives its deadline or its client. */
@Configuration(proxyBeanMethods = false)
class PostgresConfiguration {

    private static final String CANNOT_CONNECT = "08001";
    private static final String SESSION_SETTINGS = """
            -- Postgres stops the query itself. A client that merely gives up leaves it running.
            SET statement_timeout = %d;
            -- It stops it too if the client has gone, except on Windows, which cannot tell.
            SELECT set_config('client_connection_check_interval', '200', false)
            WHERE version() !~* 'windows|visual c|mingw';
            -- One query is one process, so the limiter's count is the database's load.
            SET max_parallel_workers_per_gather = 0;
            -- Regions differ too much in size to share a plan, and compiling one costs more than it saves.
            SET plan_cache_mode = force_custom_plan;
            SET jit = off;
            -- The median sorts a category's quotes, and should not spill to disk.
            SET work_mem = '32MB'
            """;

    @Bean
    @ConfigurationProperties("spring.datasource.hikari")
    HikariDataSource dataSource(DataSourceProperties server, CacheProperties cache, Switchboard switchboard)
            throws SQLException {
        // Checked here, because the driver's and the pool's own complaints quote the URL, password and all.
        String url = server.determineUrl();
        if (url.matches("[^?]*@.*")) {
            throw new SQLException("The login does not go in front of the host.", CANNOT_CONNECT);
        }
        DriverManager.getDriver(url); // Throws if the URL is malformed, without quoting it.
        HikariDataSource pool = new PostgresPool(switchboard);
        pool.setJdbcUrl(url);
        pool.setUsername(server.determineUsername());
        pool.setPassword(server.determinePassword());
        pool.setMaximumPoolSize(Math.max(10, cache.maxConcurrentQueries() + 1));
        pool.setConnectionInitSql(
                SESSION_SETTINGS.formatted(cache.queryTimeout().toMillis()));
        // For a server that has stopped answering altogether. The driver counts in seconds.
        pool.addDataSourceProperty(
                "socketTimeout", Long.toString(cache.waitLimit().plusMillis(999).toSeconds()));
        return pool;
    }
}
