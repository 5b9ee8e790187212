package corral.prices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import corral.postgres.Queries;
import corral.support.Database;
import corral.support.PostgresServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.TimeZone;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import tools.jackson.databind.json.JsonMapper;

/** Tables that differ from ours either give the right prices, or are refused with the expression that mends them. */
@ExtendWith(OutputCaptureExtension.class)
class OwnTablesTest {

    private static final String RIGHT =
            "[{\"categoryId\":7,\"marketPrice\":1.01,\"median\":1.01,\"demandLastHour\":10}]}";

    private static final Database database = PostgresServer.shared().createDatabase();

    /** It connects on first use, and takes the zone that the JVM has then. */
    @AutoClose("destroy")
    private final SingleConnectionDataSource connection =
            new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);

    private final JdbcTemplate jdbc = database.jdbc();

    @BeforeEach
    void create() {
        jdbc.execute("""
                DROP SCHEMA public CASCADE; CREATE SCHEMA public;
                CREATE TYPE market AS ENUM ('eu'); CREATE DOMAIN amount AS real; CREATE DOMAIN price AS amount;
                CREATE TABLE products (id int, category_id int, region text);
                CREATE TABLE competitor_prices (product_id int, competitor_price numeric);
                CREATE TABLE order_items (product_id int, qty int, created_at timestamptz);
                INSERT INTO products VALUES (1, 7, 'eu'), (2, 7, 'eu');
                INSERT INTO competitor_prices VALUES (1, 1.00), (2, 1.01);
                INSERT INTO order_items VALUES (1, 4, now()), (2, 6, now()), (2, 50, now() - interval '9 hours')""");
    }

    @ParameterizedTest
    @CsvSource({"Asia/Tokyo, th-TH-u-nu-thai", "America/Los_Angeles, tr-TR", "UTC, ar-EG"})
    void noAnswerDependsOnTheZoneOrLocaleOfTheJvm(String zone, String locale, CapturedOutput log) throws IOException {
        jdbc.execute("ALTER TABLE order_items ALTER created_at TYPE timestamp USING created_at AT TIME ZONE 'UTC'");
        TimeZone usualZone = TimeZone.getDefault();
        Locale usualLocale = Locale.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        Locale.setDefault(Locale.forLanguageTag(locale));
        try {
            assertThat(eu(start()))
                    .containsPattern("\"computedAt\":\"20\\d\\d-")
                    .endsWith(RIGHT);
            assertThatException().isThrownBy(() -> new Region("")).withMessageContaining("1 to 64");
        } finally {
            TimeZone.setDefault(usualZone);
            Locale.setDefault(usualLocale);
        }
        assertThat(log).contains("created_at has no time zone, and is read as UTC");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE products SET region = 'EU'",
                "UPDATE products SET region = ' Eu' WHERE id = 1",
                "UPDATE products SET region = ' Eu' WHERE id = 1; CREATE INDEX ON products (region)",
                "ALTER TABLE products ALTER region TYPE char(5) USING 'EU'; CREATE INDEX ON products (region)",
                "ALTER TABLE products ALTER region TYPE varchar(5), ALTER category_id TYPE numeric(9, 2)",
                "ALTER TABLE competitor_prices ALTER competitor_price TYPE real",
                "ALTER TABLE competitor_prices ALTER competitor_price TYPE price",
                "ALTER TABLE competitor_prices ALTER competitor_price TYPE float8, ALTER product_id TYPE numeric",
                "ALTER TABLE order_items ALTER qty TYPE numeric(9, 3)",
                "INSERT INTO order_items VALUES (1, 3, now()), (1, -3, now())"
            })
    void theseGiveTheRightPrices(String change) throws IOException {
        jdbc.execute(change);

        assertThat(eu(start())).endsWith(RIGHT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"numeric", "real", "float8"})
    void fractionsAreKept(String type) throws IOException {
        jdbc.execute("""
                ALTER TABLE order_items ALTER qty TYPE %s USING qty * 0.09;
                ALTER TABLE products ALTER category_id TYPE %s USING 7.5""".formatted(type, type));

        assertThat(eu(start())).contains("\"categoryId\":7.5,").endsWith("\"demandLastHour\":0.9}]}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            products          | category_id      | text    | category_id
            products          | region           | market  | region::market
            competitor_prices | competitor_price | money   | competitor_price
            competitor_prices | competitor_price | text    | competitor_price
            competitor_prices | product_id       | text    | product_id
            order_items       | product_id       | text    | product_id
            order_items       | qty              | text    | qty
            order_items       | created_at       | text    | created_at
            order_items       | created_at       | bigint  | floor(extract(epoch FROM created_at))
            """)
    void theseAreRefusedWithAnExpressionThatMendsThem(String table, String column, String type, String value)
            throws IOException {
        jdbc.execute("ALTER TABLE %s ALTER %s TYPE %s USING %s".formatted(table, column, type, value));

        String message = assertThatException().isThrownBy(this::start).actual().getMessage();

        assertThat(message).startsWith(table + "." + column + " is " + type + ",");
        Matcher advice = Pattern.compile("In a view: (.*) AS " + column).matcher(message);
        assertThat(advice.find()).isTrue();
        jdbc.execute("ALTER TABLE %s ALTER %s TYPE %s USING %s"
                .formatted(table, column, typeOf(advice.group(1), table), advice.group(1)));
        assertThat(eu(start())).endsWith(RIGHT);
    }

    @Test
    void everyUnusableColumnIsNamedAtOnce() {
        jdbc.execute("ALTER TABLE order_items ALTER created_at TYPE date, ALTER qty TYPE boolean USING true");

        assertThatException()
                .isThrownBy(this::start)
                .withMessageContainingAll("order_items.created_at is date", "order_items.qty is boolean");
    }

    @ParameterizedTest
    @ValueSource(strings = {"numeric", "float8", "real"})
    void whatIsNotAFiniteNumberIsLeftOutAndLoggedOnce(String type, CapturedOutput log) throws IOException {
        jdbc.execute("""
                ALTER TABLE competitor_prices ALTER competitor_price TYPE %s;
                ALTER TABLE order_items ALTER qty TYPE %s;
                INSERT INTO products VALUES (3, 7, 'eu'), (4, 8, 'eu'), (5, NULL, 'eu');
                INSERT INTO competitor_prices VALUES
                    (1, 'NaN'), (1, 'Infinity'), (1, '-Infinity'), (1, NULL), (3, 'NaN'), (4, 'NaN'), (5, 99);
                INSERT INTO order_items VALUES (1, 'NaN', now()), (3, 1, now()), (4, 1, now()), (5, 1, now())
                """.formatted(type, type));
        PriceQuery query = start();

        assertThat(eu(query)).endsWith(RIGHT);
        assertThat(eu(query)).endsWith(RIGHT);

        assertThat(log.toString())
                .containsOnlyOnce("whose competitor_price")
                .containsOnlyOnce("whose qty")
                .containsOnlyOnce("whose category_id");
    }

    @Test
    void cleanRowsLogNothing(CapturedOutput log) throws IOException {
        PriceQuery query = start();
        assertThat(eu(query)).endsWith(RIGHT);
        jdbc.execute("DELETE FROM order_items");
        assertThat(eu(query)).endsWith("[]}");

        assertThat(log).doesNotContain("leave out", "Left out");
    }

    private String typeOf(String expression, String table) {
        return jdbc.queryForObject(
                "SELECT pg_typeof(" + expression + ")::text FROM " + table + " LIMIT 1", String.class);
    }

    private static String eu(PriceQuery query) {
        return query.load("eu").text();
    }

    private PriceQuery start() throws IOException {
        Queries queries = Queries.on(connection, Duration.ofSeconds(30));
        SchemaCheck schema = new SchemaCheck(queries);
        return new PriceQuery(
                queries, schema, new RegionQuery(queries, schema), new LargeRegions(queries), JsonMapper.shared());
    }
}
