package corral.cache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.support.Eventually;
import corral.support.Http;
import corral.support.Ports;
import corral.support.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ParameterizedTypeReference;

/** The typed API and the actuator endpoint, on two instances of an ordinary application. */
class TypedApiTest {

    record Item(String name, int stock) {}

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    static class Application {}

    @AutoClose
    private static final RedisServer redis = RedisServer.start();

    private static final int PORT = Ports.free();

    @AutoClose
    private static final ConfigurableApplicationContext a = start(
            "--server.address=127.0.0.1",
            "--server.port=" + PORT,
            "--management.endpoints.web.exposure.include=corral");

    @AutoClose
    private static final ConfigurableApplicationContext b = start("--spring.main.web-application-type=none");

    private final AtomicInteger loads = new AtomicInteger();

    @Test
    void aListOfRecordsIsLoadedOnceForBothInstances() {
        ParameterizedTypeReference<List<Item>> type = new ParameterizedTypeReference<>() {};
        Cache.Loader<List<Item>> loader = key -> new ArrayList<>(List.of(new Item(key, loads.incrementAndGet())));

        Result<List<Item>> miss = a.getBean(Corral.class).cache("lists", type).fetch("nails", loader);
        miss.value().clear();
        Result<List<Item>> hit = b.getBean(Corral.class).cache("lists", type).fetch("nails", loader);

        assertThat(miss.outcome()).isEqualTo(Outcome.MISS);
        assertThat(hit.outcome()).isEqualTo(Outcome.HIT);
        assertThat(hit.value()).containsExactly(new Item("nails", 1));
        assertThat(hit.age()).isPositive().isLessThan(hit.freshFor());
        assertThat(a.getBean(Corral.class).cache("lists", type).get("nails", loader))
                .isEqualTo(hit.value());
    }

    @Test
    void eachCacheHasItsOwnSettingsOverTheDefaults() {
        assertThat(texts(a, "small").properties().ttl()).hasSeconds(90);
        assertThat(texts(a, "small").properties().maxValueBytes()).isEqualTo(1024);
        assertThat(texts(a, "plain").properties().ttl()).isEqualTo(Duration.ofMinutes(5));
        assertThat(texts(a, "plain").properties().keyPrefix()).isEqualTo("corral:plain");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "a}b", "a%7Db", "{a}", "two\nlines", "*", "12 34", "é😀", "shop:keys"})
    void anyTextIsAKeyOfItsOwnAndItsEvictionArrives(String key) {
        assertThat(texts(a, "keys").get(key, same -> same + "!")).isEqualTo(key + "!");
        assertThat(texts(b, "keys").get(key, same -> "loaded again")).isEqualTo(key + "!");

        texts(a, "keys").evict(key);

        Eventually.until(() -> texts(b, "keys").get(key, same -> "new").equals("new"));
    }

    @Test
    void aValueThatIsTooLargeReachesItsCallerAndLeavesNoOldOneBehind() {
        Cache<String> small = texts(a, "small");
        String large = "x".repeat(2000);
        assertThat(small.get("loaded", key -> large)).isEqualTo(large);
        small.put("put", "old");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> small.put("put", large))
                .withMessageContaining("max-value-size is 1024");

        assertThat(texts(b, "small").get("put", key -> "new")).isEqualTo("new");
    }

    @Test
    void aLoadersExceptionIsThrownUnchangedAndNullIsCached() {
        IllegalStateException refusal = new IllegalStateException("not allowed");
        assertThatThrownBy(() -> texts(a, "plain").get("secret", key -> {
                    throw refusal;
                }))
                .isSameAs(refusal);

        assertThat(texts(a, "plain").get("nothing", key -> null)).isNull();
        assertThat(texts(b, "plain").get("nothing", key -> "something")).isNull();
    }

    @Test
    void misuseIsNamed() {
        texts(a, "plain");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> texts(a, "plain").get("k".repeat(1025), key -> ""))
                .withMessageContaining("at most 1024 characters");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.getBean(Corral.class).cache("plain", Item.class))
                .withMessageContaining("was made for java.lang.String");
    }

    @Test
    void theEndpointOperatesAnyNamedCache() {
        Cache.Loader<String> loader = key -> "v" + loads.incrementAndGet();
        texts(a, "operated").get("key", loader);
        assertThat(manage("GET", "", "").body()).contains("operated");
        assertThat(manage("GET", "/Operated/key", "").json().at("/redis/stale").isBoolean())
                .isTrue();

        assertThat(manage("POST", "/operated/key", "").status()).isEqualTo(204);
        assertThat(texts(a, "operated").get("key", loader)).isEqualTo("v2");
        assertThat(manage("DELETE", "/operated/key", "").status()).isEqualTo(204);
        assertThat(texts(a, "operated").get("key", loader)).isEqualTo("v3");
        assertThat(manage("DELETE", "/operated", "").status()).isEqualTo(204);
        assertThat(texts(b, "operated").get("key", loader)).isEqualTo("v4");

        assertThat(manage("POST", "/operated", "{\"ttl\":\"1 min\"}").status()).isEqualTo(200);
        assertThat(texts(a, "operated").properties().ttl()).hasMinutes(1);
        assertThat(manage("POST", "/operated", "{\"ttl\":\"soon\"}").body()).contains("ttl cannot be 'soon'");
        assertThat(manage("DELETE", "/nothing", "").status()).isEqualTo(404);
        assertThat(manage("DELETE", "/nothing", "").body()).contains("no such cache", "operated");
    }

    private static Http.Reply manage(String method, String path, String body) {
        return Http.send(method, PORT, "/actuator/corral" + path, body, "Content-Type", "application/json")
                .join();
    }

    private static Cache<String> texts(ConfigurableApplicationContext instance, String name) {
        return instance.getBean(Corral.class).cache(name, String.class);
    }

    private static ConfigurableApplicationContext start(String... own) {
        Stream<String> shared = Stream.of(
                "--spring.application.name=shop",
                "--spring.main.banner-mode=off",
                "--logging.level.root=warn",
                "--corral.redis.timeout=5s",
                "--corral.defaults.ttl=5m",
                "--corral.caches.small.ttl=1.5 min",
                "--corral.caches.small.max-value-size=1KB");
        return SpringApplication.run(
                Application.class,
                Stream.of(shared, redis.arguments().stream(), Stream.of(own))
                        .flatMap(arguments -> arguments)
                        .toArray(String[]::new));
    }
}
