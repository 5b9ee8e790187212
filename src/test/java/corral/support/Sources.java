package corral.support;

import com.zaxxer.hikari.HikariDataSource;
import corral.postgres.Queries;
import corral.postgres.RowSource;
import java.time.Duration;
import java.util.List;

public final class Sources {

    private Sources() {}

    /** The {@link RowSource} of a reader of {@code products}, with these parameters in its URL. */
    public static String of(Database database, String parameters) {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(database.url() + "?prepareThreshold=0&" + parameters);
            pool.setUsername(database.user());
            pool.setPassword(database.password());
            pool.setMaximumPoolSize(1);
            return new RowSource(Queries.on(pool, Duration.ofSeconds(30)), pool, List.of("products")).get();
        }
    }

    public static String of(Database database) {
        return of(database, "");
    }
}
