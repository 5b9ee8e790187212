package corral.prices;

import static corral.prices.PricesApiTest.assertProblem;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.spring.SettingText;
import corral.support.FleetTest;
import corral.support.Http;
import corral.support.Member;
import java.time.Duration;
import java.util.Locale;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

class PriceCacheEndpointTest extends FleetTest {

    @Test
    void itSwitchesThisInstanceAloneAndTakesValuesAsPeopleTypeThem() {
        a.set("{\"strategy\":\" Single_Flight \",\"ttl\":5,\"jitter\":\"0\",\"guard\":\"Off\"}");

        JsonNode settings = a.actuator("pricecache/").json();
        assertThat(settings.toString())
                .startsWith("{\"strategy\":\"single-flight\",\"ttl\":\"5s\",\"jitter\":0.0,\"guard\":false");
        assertThat(a.get(region).header("Cache-Control")).isEqualTo("max-age=5, stale-while-revalidate=0");
        assertThat(a.metric("pricing_cache_strategy", "single-flight")).isEqualTo(1);
        assertThat(b.actuator("pricecache").json().get("strategy").asString()).isEqualTo("layered");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void everySwitchIsLoggedWithWhoMadeIt(CapturedOutput log) {
        int before = log.length();

        a.set("{\"strategy\":\"LOCK\",\"ttl\":5,\"jitter\":0.1}");
        a.set("{\"strategy\":\"lock\"}");
        a.set("{\"strategy\":\"ttl\",\"guard\":\"maybe\"}");
        a.set("{\"jitter\":0,\"guard\":false}");

        assertThat(log.toString().substring(before).lines().filter(line -> line.contains("switched")))
                .satisfiesExactly(
                        first -> assertThat(first)
                                .endsWith("127.0.0.1 switched strategy from layered to lock, ttl from 60s to 5s"),
                        second -> assertThat(second)
                                .endsWith("127.0.0.1 switched jitter from 0.1 to 0.0, guard from true to false"));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theDemosFaultSwitchesAreLoggedToo(CapturedOutput log) {
        try (Member demo = newMember(Duration.ZERO).start("--spring.profiles.active=demo")) {
            String fault = "{\"duration\":\"1s\",\"ticket\":\"" + new UUID(0, 0) + "\"}";
            int port = demo.managementPort();

            Http.send("POST", port, "/actuator/faults/slow", fault, "Content-Type", "application/json")
                    .join();
            Http.send("DELETE", port, "/actuator/faults", "").join();

            assertThat(log.toString())
                    .containsSubsequence(
                            "127.0.0.1 switched the fault slow on for 1s", "127.0.0.1 switched the faults off");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"strategy":"lok"}                  | strategy cannot be 'lok'. Use one of background, layered, lock
            {"strategy":"lock","ttl":"soon"}    | ttl cannot be 'soon'
            {"strategy":"lock","ttl":"-1s"}     | from 10ms to 365d
            {"ttl":"99999999999999999d"}        | ttl cannot be
            {"strategy":"lock","jitter":1}      | jitter cannot be '1.0'
            {"jitter":"NaN"}                    | jitter cannot be 'NaN'
            {"guard":"maybe"}                   | true or false
            {"guard":""}                        | true or false
            {"ttl":"5s","stratgy":"lock"}       | 'stratgy' is not a setting
            {"strategy":["lock"]}               | flat JSON object
            null                                | flat JSON object
            {"strategy":                        | flat JSON object
            """)
    void aBadBodyIsRefusedAndChangesNothing(String body, String cause) {
        String before = a.actuator("pricecache").body();

        assertProblem(a.set(body), 400, cause);

        assertThat(a.actuator("pricecache").body()).isEqualTo(before);
    }

    /** That is also what a form on another site would send. */
    @Test
    void aBodyThatIsNotDeclaredAsJsonIsRefused() {
        var reply = Http.send(
                "POST",
                a.managementPort(),
                "/actuator/pricecache",
                "{\"strategy\":\"ttl\"}",
                "Content-Type",
                "text/plain");

        assertProblem(reply.join(), 415, "Content-Type: application/json");
    }

    @Test
    void anInvalidationTakesTheRegionAsTyped() {
        warm();

        assertThat(a.invalidate(region.toUpperCase(Locale.ROOT) + "/").status()).isEqualTo(204);

        assertThat(a.get(region).isHit()).isFalse();
    }

    @Test
    void anInvalidationKnowsARegionThatIsOnlyMomentsOld() {
        assertThat(a.invalidate(catalog.newRegion()).status()).isEqualTo(204);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "/", "/*"})
    void everyRegionCanBeInvalidatedAtOnce(String ending) {
        warm();
        catalog.reprice(region, 2);

        assertThat(manage("DELETE", ending).status()).isEqualTo(204);

        assertThat(a.get(region).price()).isEqualTo(2);
        awaitPrice(2);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRefreshServesTheOldPriceUntilTheNewOneLands(boolean all) {
        warm();
        catalog.reprice(region, 2);
        catalog.closeGate();

        assertThat(manage("POST", all ? "/*" : "/" + region).status()).isEqualTo(204);

        assertThat(replies(send(9, fleet))).allMatch(reply -> reply.isHit() && reply.price() == 1);
        catalog.openGate();
        awaitPrice(2);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void lookingAtARegionLoadsNothing() {
        assertThat(manage("GET", "/" + region).json().path("redis").isObject()).isFalse();
        assertThat(catalog.queries()).isZero();

        var loading = startQuery(b);
        assertThat(manage("GET", "/" + region).body()).contains("\"loading\":true", "\"loadingHere\":false");
        catalog.openGate();
        loading.join();
        pass(UNTIL_STALE);

        var held = manage("GET", "/" + region).json();
        assertThat(held.path("near").isObject()).isFalse();
        assertThat(held.at("/redis/stale").asBoolean()).isTrue();
        assertThat(SettingText.duration("age", held.at("/redis/age").asString()))
                .isGreaterThanOrEqualTo(UNTIL_STALE);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    private static Http.Reply manage(String method, String path) {
        return Http.send(method, a.managementPort(), "/actuator/pricecache" + path, "")
                .join();
    }

    @Test
    void aBadRegionIsRefusedAndLeavesNothingInRedis() {
        long keys = redis.commands().dbsize();

        assertProblem(a.invalidate("atlantis"), 404, "no region");
        assertProblem(a.invalidate("e*"), 400, "only the letters");

        assertThat(redis.commands().dbsize()).isLessThanOrEqualTo(keys);
    }
}
