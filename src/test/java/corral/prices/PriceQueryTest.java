package corral.prices;

import static java.math.RoundingMode.HALF_UP;
import static org.assertj.core.api.Assertions.assertThat;

import corral.postgres.Queries;
import corral.prices.Prices.Category;
import corral.support.Database;
import corral.support.PostgresServer;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import tools.jackson.databind.json.JsonMapper;

class PriceQueryTest {

    private static final Database database = PostgresServer.shared().createDatabase();
    private static final SingleConnectionDataSource connection =
            new SingleConnectionDataSource(database.url(), database.user(), database.password(), true);

    record Order(int qty, int minutesAgo) {}

    record Product(int category, String region, List<BigDecimal> quotes, List<Order> orders) {

        List<Order> recent() {
            return orders.stream()
                    .filter(order -> order.minutesAgo() >= 0 && order.minutesAgo() < 60)
                    .toList();
        }
    }

    private final JdbcTemplate jdbc = new JdbcTemplate(connection);
    private PriceQuery query;

    @BeforeEach
    void migrate() throws IOException {
        Flyway.configure()
                .dataSource(database.url(), database.user(), database.password())
                .load()
                .migrate();
        Queries queries = Queries.on(connection, Duration.ofSeconds(30));
        SchemaCheck schema = new SchemaCheck(queries);
        query = new PriceQuery(
                queries, schema, new RegionQuery(queries, schema), new LargeRegions(queries), JsonMapper.shared());
    }

    @AfterAll
    static void disconnect() {
        connection.destroy();
    }

    /** A side-by-side join gives 31.43, 20.00 and 16 here. */
    @Test
    void eachQuoteAndEachOrderLineCountsOnce() {
        store(List.of(
                new Product(1, "eu", money("10", "20", "30"), List.of(new Order(2, 1), new Order(3, 1))),
                new Product(1, "eu", money("100"), List.of(new Order(1, 1)))));

        assertThat(query.load("eu").text())
                .matches(
                        "\\{\"region\":\"eu\",\"computedAt\":\"\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}Z\",.*")
                .endsWith(
                        "\"categories\":[{\"categoryId\":1,\"marketPrice\":40.00,\"median\":25.00,\"demandLastHour\":6}]}");
    }

    @Test
    void halfACentRoundsUpEvenWhereADoubleFallsShortOfIt() {
        store(List.of(new Product(1, "eu", money("1.00", "1.01"), List.of(new Order(1, 1)))));

        assertThat(query.prices("eu").orElseThrow().categories())
                .containsExactly(
                        new Category(BigDecimal.ONE, new BigDecimal("1.01"), new BigDecimal("1.01"), BigDecimal.ONE));
    }

    @Test
    void aRegionWithoutRecentSalesHasNoCategoriesAndAnUnknownOneDoesNotExist() {
        store(List.of(new Product(1, "eu", money("10"), List.of(new Order(1, 61)))));

        assertThat(query.prices("eu").orElseThrow().categories()).isEmpty();
        assertThat(query.prices("us")).isEmpty();
        assertThat(query.prices("eu' OR 'x' = 'x")).isEmpty();
    }

    @Test
    void itAgreesWithAnIndependentComputation() {
        for (long seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            List<Product> products = new ArrayList<>(List.of(new Product(0, "eu", List.of(), List.of())));
            Stream.generate(() -> product(random)).limit(random.nextInt(20)).forEach(products::add);
            store(products);

            assertThat(query.prices("eu").orElseThrow().categories())
                    .as("seed %d", seed)
                    .isEqualTo(expected(products));
        }
    }

    private static Product product(Random random) {
        // Few distinct cents make ties and half cents. Large ones test the median's trip through a double.
        long cents = List.of(5L, 100_000L, 999_999_999_999L).get(random.nextInt(3));
        return new Product(
                random.nextInt(4),
                random.nextInt(4) == 0 ? "us" : "eu",
                Stream.generate(() -> BigDecimal.valueOf(random.nextLong(cents), 2))
                        .limit(random.nextInt(5))
                        .toList(),
                Stream.generate(() -> new Order(
                                random.nextBoolean() ? 1 + random.nextInt(5) : Integer.MAX_VALUE,
                                List.of(-5, 0, 30, 59, 60, 600).get(random.nextInt(6))))
                        .limit(random.nextInt(4))
                        .toList());
    }

    private static List<Category> expected(List<Product> products) {
        List<Category> categories = new ArrayList<>();
        products.stream()
                .filter(product -> product.region().equals("eu"))
                .filter(product ->
                        !product.quotes().isEmpty() && !product.recent().isEmpty())
                .collect(Collectors.groupingBy(Product::category, TreeMap::new, Collectors.toList()))
                .forEach((id, sold) -> {
                    List<BigDecimal> quotes = sold.stream()
                            .flatMap(product -> product.quotes().stream())
                            .sorted()
                            .toList();
                    long demand = sold.stream()
                            .flatMap(product -> product.recent().stream())
                            .mapToLong(Order::qty)
                            .sum();
                    List<BigDecimal> middle = quotes.subList((quotes.size() - 1) / 2, quotes.size() / 2 + 1);
                    categories.add(new Category(
                            BigDecimal.valueOf(id), mean(quotes), mean(middle), BigDecimal.valueOf(demand)));
                });
        return categories;
    }

    private static BigDecimal mean(List<BigDecimal> values) {
        return values.stream()
                .reduce(BigDecimal.ZERO, BigDecimal::add)
                .divide(BigDecimal.valueOf(values.size()), 2, HALF_UP);
    }

    private static List<BigDecimal> money(String... amounts) {
        return Stream.of(amounts).map(BigDecimal::new).toList();
    }

    /** Children first, with only the public columns named: each table must accept that on its own. */
    private void store(List<Product> products) {
        jdbc.execute("DELETE FROM products; DELETE FROM competitor_prices; DELETE FROM order_items");
        for (int id = 0; id < products.size(); id++) {
            Product product = products.get(id);
            for (BigDecimal quote : product.quotes()) {
                jdbc.update("INSERT INTO competitor_prices (product_id, competitor_price) VALUES (?, ?)", id, quote);
            }
            for (Order order : product.orders()) {
                jdbc.update(
                        "INSERT INTO order_items (product_id, qty, created_at) VALUES (?, ?, now() - ? * interval '1 minute')",
                        id,
                        order.qty(),
                        order.minutesAgo());
            }
            jdbc.update(
                    "INSERT INTO products (id, category_id, region) VALUES (?, ?, ?)",
                    id,
                    product.category(),
                    product.region());
        }
    }
}
