package corral.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import corral.support.Database;
import corral.support.PostgresServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;

class QueriesTest {

    private final Database database = PostgresServer.shared().createDatabase();

    /** The function stands in for a platform such as macOS, whose version string does not give it away. */
    @Test
    void aServerThatRejectsTheConnectionCheckStillGetsTheOtherSettings() {
        assertThat(settings()).containsExactly("200ms 1s");

        database.jdbc().execute("""
                CREATE FUNCTION public.set_config(name text, value text, is_local boolean) RETURNS text AS $$
                BEGIN
                    IF name = 'client_connection_check_interval' THEN RAISE invalid_parameter_value; END IF;
                    RETURN pg_catalog.set_config(name, value, is_local);
                END $$ LANGUAGE plpgsql;
                ALTER DATABASE %s SET search_path = public, pg_catalog""".formatted(database.name()));

        assertThat(settings()).containsExactly("0 1s");
    }

    @Test
    void aMigrationHasTheDeadlineAndLeavesNothingHalfDone() {
        database.jdbc().execute("""
                CREATE FUNCTION stats.stall() RETURNS event_trigger LANGUAGE plpgsql AS $$
                BEGIN
                    IF to_regclass('order_items_by_time') IS NOT NULL THEN PERFORM pg_sleep(3); END IF;
                END $$;
                CREATE EVENT TRIGGER stall ON ddl_command_end EXECUTE FUNCTION stats.stall()""");
        Flyway flyway =
                Flyway.configure().dataSource(database.jdbc().getDataSource()).load();

        assertThatException()
                .isThrownBy(() -> new OneTransactionMigration(queries()).migrate(flyway))
                .withStackTraceContaining("statement timeout");

        assertThat(database.jdbc().queryForList("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
                .isEmpty();
    }

    @Test
    void instancesThatStartTogetherMigrateOnce() {
        Runnable start = () -> new OneTransactionMigration(queries().withDeadline(Duration.ofSeconds(30)))
                .migrate(Flyway.configure()
                        .dataSource(database.jdbc().getDataSource())
                        .load());

        Stream.generate(() -> CompletableFuture.runAsync(start, task -> new Thread(task).start()))
                .limit(3)
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(database.jdbc().queryForList("SELECT version FROM flyway_schema_history", String.class))
                .containsExactly("1");
    }

    private List<String> settings() {
        return queries()
                .list(
                        "SELECT current_setting('client_connection_check_interval'), current_setting('statement_timeout')",
                        (row, number) -> row.getString(1) + " " + row.getString(2));
    }

    private Queries queries() {
        return Queries.on(database.jdbc().getDataSource(), Duration.ofSeconds(1));
    }
}
