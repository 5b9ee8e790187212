package corral.lab;

import static corral.lab.RunningLab.await;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;

/** Whatever the page says is true now. {@link LabTest} runs these on its fleet. */
abstract class ConsoleTruthTests {

    private static final int RED = 0xc92a2a;

    private final RunningLab lab;
    private final Browser page;

    ConsoleTruthTests(RunningLab lab, Browser page) {
        this.lab = lab;
        this.page = page;
    }

    @BeforeEach
    void open() {
        page.open(lab, Browser.Screen.DESKTOP);
    }

    /** A locked table holds every query, which makes a herd without using up the test's own cores. */
    @Test
    void anOverloadIsBookedUnderItsOwnStrategyAndTheCureShows() throws SQLException {
        int deaths = lab.context.getBean(Fleet.class).deaths();
        page.find("#strategies [value=ttl]").click();
        page.find("#guard").click();
        page.type("#traffic input", "200", Keys.ENTER);
        page.awaitText("#held", "Undone in");
        await().untilAsserted(() -> assertThat(lab.setting("guard")).containsOnly("false"));

        Instant start = Instant.now();
        long queriesBefore;
        try (Connection gate = lab.database.jdbc().getDataSource().getConnection();
                Statement lock = gate.createStatement()) {
            lock.execute("BEGIN; LOCK TABLE competitor_prices");
            lab.fleet.instances().get(0).invalidate("eu");
            await().until(() -> lab.secondsSince(start).stream().anyMatch(ConsoleTruthTests::allFailed));
            await().untilAsserted(() -> assertThat(page.text("#recent p"))
                    .containsPattern("under ttl: .* not answered yet, [1-9][\\d,]{2,} failed"));
            assertThat(page.pixels("#latency", RED)).isPositive();
            assertThat(page.pixels("#requests", RED)).isPositive();

            page.find("#strategies [value=layered]").click();
            assertThat(page.find("#strategies [value=layered]").getDomAttribute("aria-pressed"))
                    .isEqualTo("true");
            page.awaitText("#instances", "#1 layered", "#2 layered", "#3 layered");
            queriesBefore = lab.database.completedAggregates();
        }

        Instant released = Instant.now();
        await().until(() -> lab.context.getBean(Postgres.class).running() <= 1
                && lab.secondsSince(released).stream().anyMatch(second -> second.errors() + second.pending() == 0));
        // Over a thousand requests were queued for a connection, and the switch sent them away.
        assertThat(lab.database.completedAggregates() - queriesBefore).isLessThan(100);
        page.awaitText("#recent p", "under layered");
        assertThat(lab.secondsSince(start))
                .filteredOn(ConsoleTruthTests::allFailed)
                .first()
                .matches(second -> second.strategy().equals("ttl") && second.p99Millis() > 1000);
        assertThat(lab.context.getBean(Fleet.class).deaths()).isEqualTo(deaths);
    }

    private static boolean allFailed(Sample second) {
        return second.errors() > 0 && second.errors() == second.requests();
    }

    @Test
    void aTourStartedByADoubleClickSaysThatItWaitsForAnInstance() {
        lab.fleet.instances().get(2).stayDownDuring(() -> {
            page.awaitText("#instances", "#3 down");
            page.awaitText("#marks", "#3 went down");

            new Actions(page.driver())
                    .click(page.find("#tour-button"))
                    .pause(Duration.ofMillis(200))
                    .click()
                    .perform();
            await().during(Duration.ofSeconds(1))
                    .until(() -> page.text("#narration").equals("Waiting for every instance to be ready."));
            assertThat(page.find("#guard").isEnabled()).isFalse();
            assertThat(page.text("#problem")).isEmpty();

            page.find("#tour-button").click();
            page.awaitText("#narration", "The tour was stopped. The configured settings are back.");
            page.find("#strategies [value=lock]").click();
            await().until(() -> page.text("#narration").equals("The tour was stopped."));
        });
        page.awaitText("#instances", "#3 lock");
    }

    @Test
    void jitterComesBackAsItWas() {
        page.find("#jitter").click();
        page.awaitText("#held", "jitter 0. Undone");
        page.find("#jitter").click();
        page.awaitText("#held", "jitter 0.1. Undone");
        assertThat(lab.setting("jitter")).containsOnly("0.1");

        page.find("#restore").click();
        page.awaitText("#held", "As configured");
    }

    @Test
    void theTrafficFormShowsTheTrafficAfterAReload() {
        page.find("#traffic [value=zipf]").click();
        page.type("#traffic input", "10.0", Keys.ENTER);
        page.awaitText("#flow", "10 a second to 200 Zipf keys");

        page.open(lab, Browser.Screen.DESKTOP);
        assertThat(page.find("#traffic select").getDomProperty("value")).isEqualTo("zipf");
        assertThat(page.find("#traffic input").getDomProperty("value")).isEqualTo("10");
        assertThat(page.text("#answer-note")).contains("not asking for eu");

        page.type("#traffic input", "lots", Keys.ENTER);
        page.awaitText("#problem", "rate must be a whole number from 1 to 1000");
    }

    @Test
    void aCaptionSaysWhoStillWaits() {
        for (String strategy : List.of("background", "stale-while-revalidate")) {
            page.find("#strategies [value=" + strategy + "]").click();
            page.awaitText("#instances", "#1 " + strategy);
            page.awaitText("#strategy-expect", "waits as under lock");
        }
    }

    @Test
    void nothingLooksLiveWhileTheLabIsAway() {
        page.driver().executeCdpCommand("Network.enable", Map.of());
        page.driver().executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of("*/api/*")));
        try {
            page.awaitText("#problem", "The lab is not answering");
            assertThat(page.text("#instances")).contains("#1 unknown").doesNotContain("layered");
            assertThat(page.text("body")).doesNotContain("Stops in", "As configured", "s old", "waited for a query");
            assertThat(page.find("#tour-button").isEnabled()).isFalse();
        } finally {
            page.driver().executeCdpCommand("Network.setBlockedURLs", Map.of("urls", List.of()));
        }
        page.awaitText("#instances", "#1 layered");
    }

    @Test
    void aRealOutageIsNamedAndMarked() {
        lab.withoutRedis(() -> lab.withoutPostgres(() -> {
            page.awaitText("#problem", "Redis is not answering", "Postgres is not answering");
            page.awaitText("#marks", "Redis away", "Postgres away");
            page.awaitText("#queries .legend", "finished unknown");
            assertThat(page.text("#instances")).doesNotContain("down");
        }));
        await().until(() -> page.text("#problem").isEmpty());
        for (Supervised instance : lab.fleet.instances()) {
            await().until(() -> instance.invalidate("store-001").status() < 300
                    && instance.get("store-001").cacheStatus().contains("stored"));
        }
    }
}
