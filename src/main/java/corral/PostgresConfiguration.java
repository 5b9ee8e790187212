package corral;

import com.zaxxer.hikari.HikariDataSource;
import corral.cache.CacheProperties;
import corral.postgres.OneTransactionMigration;
import corral.postgres.PostgresPool;
import corral.postgres.Queries;
import corral.postgres.RowSource;
import corral.prices.PricingSettings;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The connection pool, and what runs on it. Nothing here relies on a session, so a pooler may stand in between. */
@Configuration(proxyBeanMethods = false)
class PostgresConfiguration {

    private static final String CANNOT_CONNECT = "08001";

    /**
     * A named prepared statement is session state, which a pooler does not keep, so there is none unless {@link
     * Queries} asks for it. A query and its settings are one transaction only in the extended protocol, and for a
     * named statement only if its strings have a type. These go last in the URL, where they override all else.
     */
    private static final String DRIVER_SETTINGS = "prepareThreshold=0&preferQueryMode=extended&stringtype=varchar";

    @Bean
    @ConfigurationProperties("spring.datasource.hikari")
    PostgresPool dataSource(DataSourceProperties server, PricingSettings settings) throws SQLException {
        // Checked here, because the driver's and the pool's own complaints quote the URL, password and all.
        String url = server.determineUrl();
        if (url.matches("[^?]*@.*")) {
            throw new SQLException("The login does not go in front of the host.", CANNOT_CONNECT);
        }
        DriverManager.getDriver(url); // Throws if the URL is malformed, without quoting it.
        CacheProperties cache = settings.cache();
        PostgresPool pool = new PostgresPool();
        pool.setJdbcUrl(url + (url.contains("?") ? "&" : "?") + DRIVER_SETTINGS);
        pool.setUsername(server.determineUsername());
        pool.setPassword(server.determinePassword());
        pool.setMaximumPoolSize(Math.max(10, cache.maxConcurrentQueries() + 1));
        // For a server that has stopped answering altogether. The driver counts in seconds.
        pool.addDataSourceProperty(
                "socketTimeout", Long.toString(cache.waitLimit().plusMillis(999).toSeconds()));
        return pool;
    }

    @Bean
    Queries queries(HikariDataSource pool, PricingSettings settings) {
        return Queries.on(pool, settings.cache().queryTimeout());
    }

    @Bean
    OneTransactionMigration migration(Queries queries) {
        return new OneTransactionMigration(queries);
    }

    @Bean
    @DependsOnDatabaseInitialization
    RowSource rowSource(Queries queries, HikariDataSource pool) {
        return new RowSource(queries, pool, List.of("products", "competitor_prices", "order_items"));
    }
}
