package corral;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import corral.cache.CacheProperties;
import corral.prices.PricingSettings;
import corral.support.Database;
import corral.support.Instance;
import corral.support.Ports;
import corral.support.PostgresServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.mock.env.MockEnvironment;

@ExtendWith(OutputCaptureExtension.class)
class StartupFailuresTest {

    private static final Database database = PostgresServer.shared().createDatabase();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            strategy=lok              | pricing.cache.strategy cannot be 'lok'. Use one of background, layered, lock, single-flight
            ttl=0                     | pricing.cache.ttl cannot be '0s'. Use a duration from 10ms to 365d.
            ttl=soon                  | pricing.cache.ttl cannot be 'soon'. Use a duration such as 500ms, 10s or 5m.
            ttl=                      | pricing.cache.ttl cannot be empty. Use a duration such as 500ms, 10s or 5m.
            warm-up-timeout=          | pricing.cache.warm-up-timeout cannot be empty.
            jitter=10                 | pricing.cache.jitter cannot be '10.0'. Use a share from 0 to below 1.
            stale-if-error=-1m        | pricing.cache.stale-if-error cannot be '-60s'
            key-prefix={shop}         | pricing.cache.key-prefix cannot be '{shop}'
            max-concurrent-queries=0  | pricing.cache.max-concurrent-queries cannot be '0'
            regions=eu,e.u            | pricing.cache.regions cannot be 'e.u'
            stratgy=lock              | pricing.cache.stratgy
            """)
    void anImpossibleSettingIsNamed(String setting, String message, CapturedOutput log) {
        assertStops(log, message, new Instance().with(database.arguments()).with("--pricing.cache." + setting));
    }

    @Test
    void aSettingThatIsIndentedTooLittleIsNamed(CapturedOutput log) {
        assertStops(
                log,
                "pricing.ttl is in the wrong place. Indent ttl directly under pricing.cache.",
                new Instance().with(database.arguments()).with("--pricing.ttl=5s"));
    }

    @Test
    void settingsAreReadAsPeopleTypeThem() {
        CacheProperties read = PricingSettings.read(new MockEnvironment()
                        .withProperty("pricing.cache.ttl", "1 min")
                        .withProperty("pricing.cache.queryTimeout", "1.5s")
                        .withProperty("pricing.cache.jitter", "20%"))
                .cache();

        assertThat(read.ttl()).hasSeconds(60);
        assertThat(read.queryTimeout()).hasMillis(1500);
        assertThat(read.jitter()).isEqualTo(0.2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void withoutPostgresItSaysWhatToSet(boolean flyway, CapturedOutput log) {
        String url = "jdbc:postgresql://127.0.0.1:" + Ports.free() + "/shop?password=hunter2";

        assertStops(
                log,
                "SPRING_DATASOURCE_URL=",
                new Instance().with("--spring.datasource.url=" + url, "--spring.flyway.enabled=" + flyway));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            spring.datasource.url=postgres://shop:hunter2@127.0.0.1/shop                | SPRING_DATASOURCE_URL=
            spring.datasource.url=jdbc:postgresql://shop:hunter2@127.0.0.1/shop         | SPRING_DATASOURCE_URL=
            spring.datasource.url=jdbc:postgresql://127.0.0.1:port/shop?password=hunter2 | SPRING_DATASOURCE_URL=
            spring.data.redis.url=http://shop:hunter2@127.0.0.1                         | SPRING_DATA_REDIS_URL=
            spring.data.redis.url=redis://shop:hunter2 x@127.0.0.1                      | SPRING_DATA_REDIS_URL=
            """)
    void aMalformedUrlIsReportedWithoutItsPassword(String setting, String message, CapturedOutput log) {
        assertStops(log, message, new Instance().with(database.arguments()).with("--" + setting));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            false | DROP TABLE order_items                | relation "order_items" does not exist
            false | ALTER TABLE order_items DROP qty      | column order_items.qty does not exist
            false | ALTER TABLE products ALTER category_id TYPE text | category_id::text::bigint AS category_id
            true  | SELECT 1                              | SPRING_FLYWAY_ENABLED=false
            """)
    void aDatabaseThatDoesNotFitIsExplained(boolean flyway, String change, String message, CapturedOutput log) {
        Database own = PostgresServer.shared().createDatabase();
        own.jdbc().execute("""
                CREATE TABLE products (id int, category_id int, region text);
                CREATE TABLE competitor_prices (product_id int, competitor_price numeric);
                CREATE TABLE order_items (product_id int, qty int, created_at timestamptz);""" + change);

        assertStops(log, message, new Instance().with(own.arguments()).with("--spring.flyway.enabled=" + flyway));
    }

    @Test
    void theSettingsHaveMetadataForEditors() {
        assertThat(StartupFailuresTest.class.getResourceAsStream("/META-INF/spring-configuration-metadata.json"))
                .asString(UTF_8)
                .contains(
                        "pricing.cache.stale-if-error",
                        "when Postgres cannot answer",
                        "pricing.cache.regions",
                        "\"value\": \"xfetch\"");
    }

    private static void assertStops(CapturedOutput log, String message, Instance instance) {
        int before = log.length();
        try (instance) {
            assertThatException().isThrownBy(instance.with("--spring.data.redis.port=" + Ports.free())::start);
        }
        assertThat(log.toString().substring(before))
                .contains("APPLICATION FAILED TO START", message)
                .doesNotContain("\tat ", "hunter2");
    }
}
