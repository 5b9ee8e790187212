package corral;

import com.google.common.base.Throwables;
import corral.prices.UnusableColumnsException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.regex.Pattern;
import org.flywaydb.core.api.FlywayException;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Says in a few lines, in place of a stack trace, why the service cannot start and what to set. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class StartupFailures implements FailureAnalyzer {

    /** The SQL states for a failed connection, a refused login, an unknown database and a server not yet up. */
    private static final Pattern CANNOT_CONNECT = Pattern.compile("08...|28...|3D000|57P03");

    private static final String CONNECT = """
            Start Postgres, or point Corral at yours:
              SPRING_DATASOURCE_URL=jdbc:postgresql://host:5432/database
              SPRING_DATASOURCE_USERNAME=...  SPRING_DATASOURCE_PASSWORD=...
            For a demo with its own servers, run ./mvnw spring-boot:test-run""";

    private static final String SCHEMA = """
            Corral needs SELECT on these tables or views:
              products(id, category_id, region)
              competitor_prices(product_id, competitor_price)
              order_items(product_id, qty, created_at)
            If you manage them yourself, set SPRING_FLYWAY_ENABLED=false. Flyway creates them only in an empty schema.""";

    private static final String VIEWS = """
            Offer a view with the table's name and that expression, in a schema that Corral's role finds first.
            docs/production.md has an example, under "Your own Postgres".""";

    @Override
    public @Nullable FailureAnalysis analyze(Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof UnusableColumnsException) {
                return new FailureAnalysis("Corral cannot use these columns.\n" + cause.getMessage(), VIEWS, cause);
            }
            // Spring Boot has its own report for this one, which quotes the URL, password and all.
            if (cause.getClass().getName().endsWith("RedisUrlSyntaxException")) {
                return new FailureAnalysis(
                        "The Redis URL is malformed.",
                        "Set SPRING_DATA_REDIS_URL=redis://user:password@host:6379",
                        cause);
            }
            if (cause instanceof SQLException sql) {
                String state = Objects.requireNonNullElse(sql.getSQLState(), "");
                return CANNOT_CONNECT.matcher(state).matches()
                        ? new FailureAnalysis("Corral cannot connect to Postgres. " + sql.getMessage(), CONNECT, cause)
                        : new FailureAnalysis("Corral cannot use this database. " + sql.getMessage(), SCHEMA, cause);
            }
            if (cause instanceof FlywayException && cause.getCause() == null) {
                return new FailureAnalysis("Corral cannot migrate this database. " + cause.getMessage(), SCHEMA, cause);
            }
        }
        return null;
    }
}
