package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Instance;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import corral.support.Sources;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A shop's own tables behind views, read on a replica by a role that may do nothing else. */
class OwnDatabaseTest {

    private static final String SHOP = """
            CREATE TYPE market AS ENUM ('EU', 'US');
            CREATE TABLE article (sku uuid, department smallint, market market);
            CREATE TABLE offer (sku uuid, amount double precision);
            CREATE TABLE sale (sku uuid, units bigint, sold_at timestamptz);
            INSERT INTO article VALUES (gen_random_uuid(), 7, 'EU');
            INSERT INTO offer SELECT sku, unnest(ARRAY[10, 20, 60]) FROM article;
            INSERT INTO sale SELECT sku, 5, now() FROM article;

            CREATE SCHEMA corral;
            CREATE VIEW corral.products AS
                SELECT sku AS id, department AS category_id, lower(market::text) AS region FROM article;
            CREATE VIEW corral.competitor_prices AS SELECT sku AS product_id, amount AS competitor_price FROM offer;
            CREATE VIEW corral.order_items AS SELECT sku AS product_id, units AS qty, sold_at AS created_at FROM sale;
            CREATE ROLE corral LOGIN;
            GRANT USAGE ON SCHEMA corral TO corral;
            GRANT SELECT ON ALL TABLES IN SCHEMA corral TO corral;
            """;

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "The replica's folder needs POSIX permissions")
    void itServesThemAndAnInvalidationIsOnlyAsNewAsTheReplica(@TempDir Path folder) throws IOException {
        try (ReplicatedPostgres postgres = new ReplicatedPostgres(folder);
                RedisServer redis = RedisServer.start();
                Instance service = new Instance()) {
            postgres.primary().jdbc().execute(SHOP);
            postgres.letReplicaCatchUp();
            service.with(postgres.replica("corral").arguments())
                    .with(redis.arguments())
                    .with("--spring.flyway.enabled=false")
                    .start();

            assertThat(service.get("").body()).isEqualTo("{\"regions\":[\"eu\"]}");
            assertThat(service.get("eu").body())
                    .endsWith("[{\"categoryId\":7,\"marketPrice\":30.00,\"median\":20.00,\"demandLastHour\":5}]}");

            assertThat(Sources.of(postgres.replica("corral"))).isEqualTo(Sources.of(postgres.primary("corral")));
            // Every cluster has this database, under the same name and id.
            assertThat(Sources.of(postgres.primary()))
                    .isNotEqualTo(Sources.of(PostgresServer.shared().admin()));

            postgres.holdReplicaBack();
            postgres.primary().jdbc().execute("UPDATE offer SET amount = 99");
            service.invalidate("eu");
            assertThat(service.get("eu").price()).as("while the replica lags").isEqualTo(30);
            postgres.letReplicaCatchUp();
            assertThat(service.get("eu").price()).as("cached afresh").isEqualTo(30);
            service.invalidate("eu");
            assertThat(service.get("eu").price()).isEqualTo(99);
        }
    }
}
