package corral.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Database;
import corral.support.PgBouncer;
import corral.support.PostgresServer;
import corral.support.Sources;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** OwnDatabaseTest has the replica, and another cluster. */
class RowSourceTest {

    private static final Database database = PostgresServer.shared().createDatabase();

    @BeforeAll
    static void create() {
        database.jdbc().execute("""
                CREATE ROLE north LOGIN PASSWORD 'x'; CREATE ROLE south LOGIN PASSWORD 'x';
                CREATE TABLE products (tenant text);
                CREATE SCHEMA staging; CREATE TABLE staging.products (tenant text);
                CREATE SCHEMA policed; CREATE TABLE policed.products (tenant text);
                ALTER TABLE policed.products ENABLE ROW LEVEL SECURITY;
                CREATE SCHEMA viewed; CREATE VIEW viewed.products AS SELECT * FROM products WHERE tenant = current_user;
                GRANT USAGE ON SCHEMA staging, policed, viewed TO north, south""");
    }

    @Test
    void readersOfOneTableShareWhateverTheirRoleOrSearchPath() {
        assertThat(Sources.of(as("north"), "currentSchema=missing,public"))
                .matches("[0-9a-f]{12}")
                .isEqualTo(Sources.of(as("south")));
    }

    @Test
    void aPoolerChangesNothing() {
        try (PgBouncer pooler = PgBouncer.start(database)) {
            assertThat(Sources.of(pooler.database())).isEqualTo(Sources.of(database));
        }
    }

    @Test
    void twoSchemasDiffer() {
        assertThat(Sources.of(database, "currentSchema=staging")).isNotEqualTo(Sources.of(database));
    }

    @ParameterizedTest
    @ValueSource(strings = {"currentSchema=policed", "currentSchema=viewed"})
    void readersWhoMaySeeDifferentRowsDiffer(String schema) {
        assertThat(Sources.of(as("north"), schema))
                .isEqualTo(Sources.of(as("north"), schema))
                .isNotEqualTo(Sources.of(as("south"), schema))
                .isNotEqualTo(Sources.of(as("north"), schema + "&options=-c%20app.tenant=7"));
    }

    @Test
    void aRoleThatMayNotIdentifyTheClusterStillHasASource() {
        Database locked = PostgresServer.shared().createDatabase();
        locked.jdbc().execute("CREATE TABLE products (); REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC");
        Database north = new Database(locked.host(), locked.port(), locked.name(), "north", "x");

        assertThat(Sources.of(north)).isEqualTo(Sources.of(north)).isNotEqualTo(Sources.of(as("north")));
    }

    private static Database as(String role) {
        return new Database(database.host(), database.port(), database.name(), role, "x");
    }
}
