package corral.lab;

import static corral.lab.RunningLab.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Haproxy;
import corral.support.Http;
import corral.support.Programs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.core.StringRedisTemplate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The lab against three real service processes. They are slow to start, so these tests share them. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(300)
class LabTest {

    private record Played(Instant from, Instant to, String narration, Map<String, Result> results) {}

    private RunningLab lab;
    private Prometheus prometheus;
    private List<String> configured;
    private Played played;
    private Browser browser;

    @BeforeAll
    void start() throws IOException {
        lab = new RunningLab();
        configured = lab.setting("strategy");
        Optional<Path> program = Programs.find("prometheus");
        if (program.isPresent()) {
            prometheus = Prometheus.start(program.get(), lab.fleet.instances());
        }
    }

    @BeforeEach
    void reset() {
        for (String control : List.of("tour", "faults", "settings")) {
            assertThat(lab.send("DELETE", control, "").status()).isLessThan(300);
        }
        await().until(lab.context.getBean(Fleet.class)::whole);
        lab.send("POST", "traffic", "rate=" + RunningLab.RATE);
    }

    @AfterEach
    void leaveThePage() {
        if (browser != null) {
            browser.driver().get("about:blank");
            // Some tests have requests refused on purpose.
            assertThat(browser.errors()).allMatch(error -> error.matches(".*/api/.*Failed to load resource.*"));
        }
    }

    @AfterAll
    void stop() {
        if (browser != null) {
            browser.close();
        }
        if (prometheus != null) {
            prometheus.close();
        }
        lab.close();
    }

    @Test
    void theTourShowsTheHerdTheStallAndTheCure() {
        Map<String, Result> results = tour().results();
        String table = tour().narration();
        Result herd = results.get("ttl");
        Result lock = results.get("lock");
        Result stall = results.get("lock, holder killed");
        Result cure = results.get("layered, holder killed");

        assertThat(table).contains(Scene.ALL.stream().map(Scene::narration).toList());
        assertThat(herd.requests()).isEqualTo(RunningLab.RATE * RunningLab.SCENE_SECONDS);
        assertThat(herd.queries()).as(table).isGreaterThan(2 * lock.queries());
        assertThat(herd.peakQueries()).as(table).isGreaterThan(1);
        assertThat(lock.waited()).as(table).isGreaterThan(lock.queries());
        assertThat(lock.killed()).as(table).isZero();
        assertThat(stall.killed()).as(table).isOne();
        assertThat(stall.waited()).as(table).isGreaterThan(RunningLab.RATE);
        assertThat(cure.killed()).as(table).isOne();
        assertThat(cure.waited()).as(table).isZero();
        assertThat(cure.errors()).as(table).isZero();
        assertThat(results.get("200 keys, no jitter").queries()).as(table).isGreaterThanOrEqualTo(200);
        assertThat(table)
                .contains(Result.table(
                        Scene.ALL.stream().map(s -> results.get(s.title())).toList()));
    }

    @Test
    void everyPanelHasDataAndEveryAlertEvaluates() {
        Programs.require("prometheus");
        Played tour = tour();
        JsonNode dashboard = JsonMapper.shared().readTree(Path.of("grafana/dashboards/stampede.json"));
        assertThat(dashboard.findParents("targets")).isNotEmpty().allSatisfy(panel -> {
            assertThat(panel.path("description").asString()).isNotBlank();
            boolean heatmap = panel.path("type").asString().equals("heatmap");
            String unit = heatmap ? "/options/cellValues/unit" : "/fieldConfig/defaults/unit";
            assertThat(panel.at(unit).asString()).isNotBlank();
            for (String query : panel.findValuesAsString("expr")) {
                assertThat(prometheus.range(query, tour.from(), tour.to()).findValues("values"))
                        .as(query)
                        .anyMatch(points -> points.valueStream()
                                .anyMatch(point -> !point.get(1).asString().equals("NaN")));
            }
        });

        JsonNode rules = prometheus.api("rules").at("/groups/0/rules");
        assertThat(rules).isNotEmpty().allSatisfy(rule -> {
            assertThat(rule.get("health").asString()).isEqualTo("ok");
            // A misspelt metric would evaluate, and never fire.
            assertThat(prometheus.api("label/__name__/values").valueStream().map(JsonNode::asString))
                    .containsAll(Pattern.compile("pricing_\\w+")
                            .matcher(rule.get("query").asString())
                            .results()
                            .map(MatchResult::group)
                            .toList());
        });
    }

    @Test
    void aTourWhoseReaderLeavesPutsTheSettingsBack() throws IOException {
        try (Socket curl = new Socket(InetAddress.getLoopbackAddress(), lab.port)) {
            curl.getOutputStream().write("POST /api/tour HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            await().untilAsserted(() -> assertThat(lab.setting("guard")).containsOnly("false"));
            assertThat(lab.send("POST", "settings", "strategy=lock").status()).isEqualTo(409);
            assertThat(lab.send("POST", "tour", "").status()).isEqualTo(409);
        }
        await().until(() -> !lab.state().at("/tour/running").asBoolean());
        assertThat(lab.state().at("/tour/ending").asString()).startsWith("The tour was stopped");
        assertRestored();
    }

    @Test
    void aSwitchReachesEveryInstanceAndUndoesItself() {
        assertThat(lab.send("POST", "settings/", "strategy=+Single_Flight&guard=OFF")
                        .status())
                .isEqualTo(200);
        assertThat(lab.setting("strategy")).containsOnly("single-flight");
        assertThat(lab.setting("guard")).containsOnly("false");

        // As if it had restarted.
        lab.fleet.instances().get(2).set("{\"strategy\":\"ttl\"}");
        await().untilAsserted(() -> assertThat(lab.setting("strategy")).containsOnly("single-flight"));

        lab.context.getBean(Fleet.class).hold(Settings.NO_CHANGE, Duration.ofMillis(300));
        await().untilAsserted(this::assertRestored);
    }

    @Test
    void aFlushEmptiesRedisOfTheCacheOnly() {
        StringRedisTemplate redis = lab.context.getBean(StringRedisTemplate.class);
        redis.opsForValue().set("corral:{x}:v1", "cached");
        redis.opsForValue().set("other", "kept");
        lab.send("POST", "faults/Flush", "");
        assertThat(redis.opsForValue().multiGet(List.of("corral:{x}:v1", "other")))
                .containsExactly(null, "kept");
    }

    @Test
    void aSlowDatabaseIsSlowInPostgresUntilTheFaultRunsOut() {
        Supervised instance = lab.fleet.instances().get(0);
        lab.send("DELETE", "traffic", "");
        long before = sleeps();
        lab.send("POST", "faults/slow", "");
        instance.invalidate("store-001");
        assertThat(instance.get("store-001").status()).isEqualTo(200);
        long slowed = sleeps();
        assertThat(slowed).isGreaterThan(before);

        lab.context
                .getBean(Fleet.class)
                .any()
                .startFault("slow", Duration.ZERO, UUID.randomUUID().toString());
        instance.invalidate("store-001");
        assertThat(instance.get("store-001").cacheStatus()).contains("fwd=");
        assertThat(sleeps()).isEqualTo(slowed);
    }

    @Test
    void inventedRegionsAreCountedApartFromErrors() {
        Instant start = Instant.now();
        lab.send("POST", "faults/invent", "");
        await().until(() -> lab.sum(start, Sample::notFound) >= 100);
        assertThat(lab.sum(start, Sample::errors)).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            settings    | strategy=lru        | single-flight
            settings    | jitter=7            | jitter
            settings    | guard=maybe         | guard
            settings    | ''                  | form fields
            traffic     | rate=1001           | 1 to 1000
            traffic     | rate=2.5            | whole number
            traffic     | rate=5&duration=2h  | 60m
            traffic     | rate=5&duration=age | 90s
            traffic     | rate=5&keys=all     | hot, many
            faults/fire | ''                  | kill, flush
            """)
    void badInputIsRefusedWithItsCause(String path, String form, String cause) {
        Http.Reply reply = lab.send("POST", path, form);
        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.json().get("detail").asString()).contains(cause);
        assertRestored();
    }

    @Test
    void anotherPageCannotUseTheControls() throws IOException {
        for (String origin : List.of("http://localhost:" + lab.pricesPort, "null")) {
            assertThat(Http.send("POST", lab.port, "/api/settings?strategy=ttl", "", "Origin", origin)
                            .join()
                            .status())
                    .isEqualTo(403);
        }
        assertThat(Http.get(lab.port, "/api/settings?strategy=ttl").status()).isEqualTo(405);
        try (Socket rebound = new Socket(InetAddress.getLoopbackAddress(), lab.port)) {
            String request =
                    "POST /api/settings?strategy=ttl HTTP/1.1\r\nHost: page.test\r\nOrigin: http://page.test\r\n\r\n";
            rebound.getOutputStream().write(request.getBytes(UTF_8));
            assertThat(new BufferedReader(new InputStreamReader(rebound.getInputStream(), UTF_8)).readLine())
                    .contains("403");
        }
        assertRestored();
    }

    @Test
    void theShippedProxyFindsTheRealFleetReady() {
        try (Haproxy haproxy = Haproxy.start(lab.fleet.instances())) {
            // Long enough for failing health checks to take every instance out.
            await().during(Duration.ofMillis(1200))
                    .until(() -> Http.get(haproxy.port(), "/prices/eu").status() == 200);
        }
    }

    /** First, so that the one whole tour is the one that the browser watches. */
    @Test
    @Order(1)
    void theTourEndsOnItsResultInViewOnAPhone() {
        Browser page = browser();
        page.open(lab, Browser.Screen.PHONE);
        page.driver().executeScript("document.getElementById('sizing').scrollIntoView()");
        Map<String, Result> results = tour().results();

        await().until(() -> page.inView("#verdict") && page.inView("#hot-results ul"));
        assertThat(page.scrollsSideways()).isFalse();
        assertThat(page.text("#verdict")).contains("layered", "no request waited");
        assertThat(page.text("#hot-results ul"))
                .contains(
                        "Under ttl, Postgres ran " + results.get("ttl").queries() + " queries",
                        "holder killed, " + results.get("lock, holder killed").waited() + " of ");
        assertThat(page.text("#hot-results table")).contains("xfetch").doesNotContain("jitter");
        assertThat(page.text("#jitter-results"))
                .contains(results.get("200 keys, no jitter").busiestSecond() + " queries without jitter")
                .doesNotContain("xfetch");
        assertThat(page.text("#hot-results thead").strip().split("\t", -1))
                .filteredOn(column -> !column.equals("Scene"))
                .hasSizeGreaterThan(5)
                .allSatisfy(column -> assertThat(page.text("#columns")).contains(column));
        assertThat(page.text("#marks")).containsPattern("#\\d killed.*#\\d killed");
    }

    @Nested
    class Truth extends ConsoleTruthTests {
        Truth() {
            super(lab, browser());
        }
    }

    @Nested
    class Lesson extends ConsoleLessonTests {
        Lesson() {
            super(lab, browser());
        }
    }

    private Browser browser() {
        if (browser == null) {
            browser = Browser.start();
        }
        return browser;
    }

    /** Played once, for whichever test asks first. */
    private Played tour() {
        if (played == null) {
            Instant from = Instant.now();
            String narration = lab.send("POST", "tour", "").body();
            assertThat(narration).endsWith("The tour is over. The configured settings are back.\n");
            assertRestored();
            played = new Played(
                    from,
                    Instant.now(),
                    narration,
                    lab.context.getBean(Tour.class).progress().results().stream()
                            .collect(Collectors.toMap(Result::scene, result -> result)));
        }
        return played;
    }

    private void assertRestored() {
        assertThat(lab.setting("strategy")).isEqualTo(configured);
        assertThat(lab.setting("ttl")).containsOnly("10s");
        assertThat(lab.setting("guard")).containsOnly("true");
    }

    private long sleeps() {
        return lab.database.jdbc().queryForObject("""
                SELECT coalesce(sum(calls), 0) FROM pg_stat_statements
                WHERE query LIKE 'SELECT pg_sleep%'
                  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())""", Long.class);
    }
}
