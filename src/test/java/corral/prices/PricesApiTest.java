package corral.prices;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.FleetTest;
import corral.support.Http;
import corral.support.Http.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class PricesApiTest extends FleetTest {

    @Test
    void theHeadersFollowAValueThroughItsLife() {
        set("{\"jitter\":0}");
        a.redis().loseMessages(); // So that its copy's age comes from the test's clock alone.
        assertHeaders(a.get(region), 0, "corral; fwd=uri-miss; stored");
        pass(Duration.ofSeconds(18));
        assertHeaders(a.get(region), 18, "corral; hit; ttl=42");

        pass(Duration.ofSeconds(45));
        catalog.failQueries(true);
        assertHeaders(a.get(region), 63, "corral; hit; ttl=-3");
        settle();
        pass(Duration.ofSeconds(37));
        assertHeaders(a.get(region), 100, "corral; fwd=stale; fwd-status=503; ttl=-40; detail=stale-if-error");
        assertHeaders(a.get(region), 100, "corral; hit; ttl=-40; detail=stale-if-error");

        catalog.failQueries(false);
        redis.commands().flushall();
        pass(Duration.ofSeconds(20));
        assertHeaders(a.get(region), 0, "corral; fwd=stale; stored");
    }

    @Test
    void ageIsRoundedSoThatNoCacheIsToldOfMoreLifeThanIsLeft() {
        set("{\"jitter\":0}");
        a.redis().loseMessages();
        a.get(region);

        pass(Duration.ofMillis(18_100));

        assertHeaders(a.get(region), 19, "corral; hit; ttl=41");
        assertThat(a.get(region).header("X-Accel-Expires")).isEqualTo("40");
    }

    @Test
    void aRegionMayBeTypedInAnyCaseWithSpacesOrATrailingSlash() {
        String body = a.get(region).body();

        for (String typed : List.of(region.toUpperCase(Locale.ROOT), region + "/", "%20" + region + "%20")) {
            assertThat(a.get(typed).body()).isEqualTo(body);
        }
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void headHasTheHeadersAndNoBody() {
        Reply get = a.get(region);

        Reply head = Http.send("HEAD", a.port(), "/prices/" + region, "").join();

        assertThat(head.body()).isEmpty();
        assertThat(head.header("Content-Length")).isEqualTo("" + get.body().length());
        assertThat(head.header("ETag")).isEqualTo(get.header("ETag"));
    }

    @Test
    void anEntityTagGives304OnEveryInstanceUntilThePricesChange() {
        String tag = a.get(region).header("ETag");

        for (String sent : List.of(tag, "W/" + tag, "\"other\", " + tag, "*")) {
            Reply reply = Http.get(b.port(), "/prices/" + region, "If-None-Match", sent);
            assertThat(reply.status()).as(sent).isEqualTo(304);
            assertThat(reply.header("ETag")).isEqualTo(tag);
            assertThat(reply.header("Cache-Control")).startsWith("max-age=");
        }
        catalog.reprice(region, 2);
        b.invalidate(region);
        assertThat(Http.get(b.port(), "/prices/" + region, "If-None-Match", tag).price())
                .isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GET    | /prices/e.u            | 400 | only the letters
            GET    | /prices/%20            | 400 | 1 to 64 characters
            GET    | /prices/%E2%84%AA      | 400 | only the letters
            GET    | /prices/eu%0D%0Ax:y    | 400 | only the letters
            GET    | /prices/%7Beu%7D       | 400 | only the letters
            GET    | /prices/e%2Fu          | 400 | malformed
            GET    | /prices/e%00u          | 400 | malformed
            GET    | /prices/atlantis       | 404 | no region 'atlantis'
            GET    | /prices/eu/more        | 404 | nothing at this path
            POST   | /prices/eu             | 405 | POST
            DELETE | /prices/eu             | 405 | DELETE
            """)
    void badInputGetsAProblemThatNamesTheCause(String method, String path, int status, String cause) {
        Reply reply =
                Http.send(method, a.port(), path, "", "Accept", "text/html").join();

        assertProblem(reply, status, cause);
        assertThat(catalog.queries()).isZero();
    }

    @Test
    void aRegionHasAtMost64Characters() {
        catalog.add("x".repeat(64));
        pass(Duration.ofSeconds(3));

        assertThat(a.get("x".repeat(64)).status()).isEqualTo(200);
        assertProblem(a.get("x".repeat(65)), 400, "this one has 65");
        assertProblem(a.get("x".repeat(9000)), 400, "over 8 KB");
    }

    @Test
    void a404MayNotBeCached() {
        assertThat(a.get("atlantis").header("Cache-Control")).isEqualTo("no-store");
    }

    @Test
    void theListOfRegionsIsNotAQueryPerRequest() {
        List<String> before = regions();
        String added = catalog.newRegion();

        assertThat(before).contains(region);
        assertThat(regions()).isEqualTo(before);
        pass(Duration.ofSeconds(2));
        assertThat(regions()).contains(added);
    }

    @Test
    void theApiDescribesItself() {
        JsonNode api = Http.get(a.port(), "/v3/api-docs").json();

        assertThat(api.get("paths").propertyNames()).containsExactlyInAnyOrder("/prices", "/prices/{region}");
        assertThat(api.at("/paths/~1prices~1{region}/get/responses").propertyNames())
                .containsExactlyInAnyOrder("200", "304", "400", "404", "503");
        assertThat(api.at("/components/schemas/Prices/properties").propertyNames())
                .containsExactlyInAnyOrderElementsOf(a.get(region).json().propertyNames());
    }

    private static List<String> regions() {
        return Http.get(a.port(), "/prices")
                .json()
                .get("regions")
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    private static void assertHeaders(Reply reply, int age, String status) {
        assertThat(reply.header("Age")).isEqualTo("" + age);
        assertThat(reply.cacheStatus()).isEqualTo(status);
        assertThat(reply.header("Cache-Control"))
                .isEqualTo("max-age=60, stale-while-revalidate=30, stale-if-error=300");
    }

    static void assertProblem(Reply reply, int status, String cause) {
        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.header("Content-Type")).startsWith("application/problem+json");
        assertThat(reply.json().get("status").asInt()).isEqualTo(status);
        assertThat(reply.json().get("detail").asString()).contains(cause);
    }
}
