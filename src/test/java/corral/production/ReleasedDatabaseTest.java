package corral.production;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Database;
import corral.support.Instance;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

class ReleasedDatabaseTest {

    private static final String EVERYTHING = """
            SELECT concat_ws(' ', oid, relname, xmin) FROM pg_class WHERE relnamespace = 'public'::regnamespace
            UNION ALL SELECT row::text FROM flyway_schema_history AS row
            UNION ALL SELECT row::text FROM products AS row
            UNION ALL SELECT row::text FROM competitor_prices AS row
            UNION ALL SELECT row::text FROM order_items AS row
            ORDER BY 1""";

    @Test
    void aDatabaseMadeByD1225c4OpensUnchanged() throws IOException {
        Database database = PostgresServer.shared().createDatabase();
        database.jdbc().execute(new ClassPathResource("d1225c4.sql", getClass()).getContentAsString(UTF_8));
        database.jdbc().execute("UPDATE order_items SET created_at = now()");
        List<String> before = database.jdbc().queryForList(EVERYTHING, String.class);

        try (RedisServer redis = RedisServer.start();
                Instance service = new Instance()) {
            service.with(database.arguments()).with(redis.arguments()).start();

            assertThat(service.get("eu").body())
                    .endsWith("[{\"categoryId\":1,\"marketPrice\":40.00,\"median\":25.00,\"demandLastHour\":6}]}");
        }
        assertThat(database.jdbc().queryForList(EVERYTHING, String.class)).isEqualTo(before);
    }
}
