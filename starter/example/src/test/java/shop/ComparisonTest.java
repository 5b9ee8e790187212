package shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Plays each scene on Spring's Redis cache and on Corral, prints both results, and checks Corral's. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ComparisonTest {

    private static final String ROW = "%-62s %6s %6s%n";
    private static final Duration QUERY = Duration.ofMillis(300);

    private static Fleet spring;
    private static Fleet corral;

    @BeforeAll
    static void start() throws IOException {
        spring = new Fleet(false);
        corral = new Fleet(true);
        assertThat(spring.a.getBean(CacheManager.class)).isInstanceOf(RedisCacheManager.class);
        // The first calls of a JVM are slow, whatever the cache.
        for (Fleet fleet : List.of(spring, corral)) {
            fleet.call("acme", 2, QUERY, shop -> catalog(shop).stock("cup"));
        }
        System.out.printf(ROW, "Two instances, a 300 ms query", "Spring", "Corral");
    }

    @AfterAll
    static void stop() throws IOException {
        spring.close();
        corral.close();
    }

    @Test
    @Order(1)
    void aColdKey() {
        int queries = compare("Queries for 64 callers of a cold key", fleet -> {
            assertThat(fleet.call(
                            "acme", 64, Duration.ZERO, shop -> catalog(shop).price("cup")))
                    .containsOnly(new Price("cup", 300));
            return fleet.queries();
        });

        assertThat(queries).isEqualTo(1);
    }

    @Test
    @Order(2)
    void expiryUnderLoad() {
        int queries = compare("Queries in 6 s at 100 calls a second, with a TTL of 2 s", fleet -> {
            assertThat(fleet.call(
                            "acme",
                            600,
                            Duration.ofMillis(10),
                            shop -> catalog(shop).stock("hat")))
                    .containsOnly(7);
            return fleet.queries();
        });

        // At least one for each TTL, and no more than fit into 6 s one after another.
        assertThat(queries).isBetween(3, 20);
    }

    @Test
    @Order(3)
    void twoTenants() {
        int queries = compare("Queries for two tenants' own prices, read on both instances", fleet -> {
            assertThat(fleet.call(
                            "acme",
                            2,
                            QUERY.multipliedBy(2),
                            shop -> catalog(shop).price("pen")))
                    .containsOnly(new Price("pen", 100));
            assertThat(fleet.call(
                            "globex",
                            2,
                            QUERY.multipliedBy(2),
                            shop -> catalog(shop).price("pen")))
                    .containsOnly(new Price("pen", 150));
            return fleet.queries();
        });

        assertThat(queries).isEqualTo(2);
    }

    @Test
    @Order(4)
    void aBusinessException() {
        int told = compare("Callers, of 64, who get the shop's own exception", fleet -> (int)
                fleet
                        .call(
                                "acme",
                                64,
                                Duration.ZERO,
                                shop -> catchThrowable(() -> catalog(shop).price("yacht")))
                        .stream()
                        .filter(UnknownProductException.class::isInstance)
                        .count());

        assertThat(told).isEqualTo(64);
    }

    @Test
    @Order(5)
    void aCommittedWrite() {
        int cents = compare("Price on the other instance after 900 is cut to 450", fleet -> {
            assertThat(price(fleet.b, "hat")).isEqualTo(900);
            Tenant.as("acme", () -> fleet.a.getBean(Sales.class).start(List.of("hat"), 450));
            return await().until(() -> price(fleet.b, "hat"), price -> price != 900);
        });

        assertThat(cents).isEqualTo(450);
    }

    @Test
    @Order(6)
    void aRolledBackWrite() {
        int cents = compare("Price there after a cut from 500 to 250 is rolled back", fleet -> {
            Sales sales = fleet.a.getBean(Sales.class);
            assertThatThrownBy(() -> Tenant.as("acme", () -> sales.start(List.of("tea", "yacht"), 250)))
                    .isInstanceOf(UnknownProductException.class);
            return price(fleet.b, "tea");
        });

        assertThat(cents).isEqualTo(500);
        assertThat(price(corral.a, "tea")).isEqualTo(500);
    }

    @Test
    @Order(7)
    void aListOfRecordsThroughTheTypedApi() {
        corral.queries();
        List<List<Price>> lists = corral.call(
                "globex",
                64,
                Duration.ZERO,
                shop -> shop.getBean(PriceLists.class).current());
        int queries = corral.queries();
        System.out.printf(ROW, "Queries for 64 callers of a cold list, through the typed API", "-", queries);

        assertThat(lists).containsOnly(List.of(new Price("pen", 150)));
        assertThat(queries).isEqualTo(1);
    }

    @Test
    @Order(8)
    void aBatchWithATagAndATtl() {
        List<String> page = List.of("pen", "yacht", "cup");
        corral.queries();
        List<List<Price>> pages =
                corral.call("acme", 64, Duration.ZERO, shop -> shelves(shop).prices("acme", page));
        int queries = corral.queries();
        System.out.printf(ROW, "Queries for 64 callers of a cold page of three keys", "-", queries);

        assertThat(pages).containsOnly(List.of(new Price("pen", 100), new Price("cup", 300)));
        // Callers that arrive together may each win a part of the page.
        assertThat(queries).isBetween(1, 3);
        StringRedisTemplate redis = corral.a.getBean(StringRedisTemplate.class);
        assertThat(redis.keys("corral:shelves:*:v1:*").stream().map(redis::getExpire))
                .as("the TTLs of an offer, a null and a price")
                .satisfiesExactlyInAnyOrder(
                        ttl -> assertThat(ttl).isBetween(1L, 30L),
                        ttl -> assertThat(ttl).isBetween(500L, 600L),
                        ttl -> assertThat(ttl).isBetween(3000L, 3600L));

        shelves(corral.b).prices("globex", page);
        shelves(corral.a).raiseAll("acme", 5);
        corral.queries();

        assertThat(shelves(corral.b).prices("acme", page))
                .containsExactly(new Price("pen", 105), new Price("cup", 305));
        assertThat(shelves(corral.b).prices("globex", page)).containsExactly(new Price("pen", 150));
        queries = corral.queries();
        System.out.printf(ROW, "Queries for two tenants' pages, after one's tag is evicted", "-", queries);
        assertThat(queries).isEqualTo(1);
    }

    private static Shelves shelves(ApplicationContext shop) {
        return shop.getBean(Shelves.class);
    }

    /** Returns Corral's figure. */
    private static int compare(String figure, Function<Fleet, Integer> scene) {
        spring.queries();
        corral.queries();
        int without = scene.apply(spring);
        int with = scene.apply(corral);
        System.out.printf(ROW, figure, without, with);
        return with;
    }

    private static int price(ApplicationContext shop, String sku) {
        return Tenant.as("acme", () -> catalog(shop).price(sku)).cents();
    }

    private static Catalog catalog(ApplicationContext shop) {
        return shop.getBean(Catalog.class);
    }
}
