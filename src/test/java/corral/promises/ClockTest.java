package corral.promises;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import corral.support.Programs;
import corral.support.ServiceProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Promise 15: clocks disagree. The fleet's monotonic clocks are minutes apart in every other test too. */
class ClockTest extends FleetTest {

    @Test
    void promise15ACopyKeepsTheAgeOfItsOriginal() {
        a.get(region);
        pass(Duration.ofSeconds(40));

        assertThat(age(b.get(region))).isBetween(40, 50);

        pass(UNTIL_STALE.minusSeconds(40));
        catalog.closeGate();
        assertThat(b.get(region).cacheStatus()).startsWith("corral; hit; ttl=-");
    }

    @Test
    void promise15ASlowReplyFromRedisMakesACopyOlderAndNeverYounger() {
        a.get(region);
        b.redis().beforeEachReply(() -> b.scheduler().advance(Duration.ofSeconds(5)));

        assertThat(age(b.get(region))).isGreaterThanOrEqualTo(5);
    }

    @Test
    void promise15AProcessWhoseWallClockIsWrongAgreesWithTheFleet() {
        List<String> faketime = List.of(
                "env",
                "DONT_FAKE_MONOTONIC=1",
                "FAKETIME_FORCE_MONOTONIC_FIX=0",
                Programs.require("faketime").toString(),
                "-m",
                "-f",
                "+9m");
        String itsOwn = catalog.newRegion();
        try (ServiceProcess skewed = newProcess(faketime)) {
            a.get(region);
            Reply copy = skewed.get(region);
            assertThat(RFC_1123_DATE_TIME.parse(copy.header("Date"), Instant::from))
                    .as("its clock")
                    .isAfter(Instant.now().plusSeconds(500));
            assertThat(copy.isHit()).isTrue();
            assertThat(age(copy)).isLessThan(30);

            Reply original = skewed.get(itsOwn);
            assertThat(Instant.parse(original.json().get("computedAt").asString()))
                    .isBefore(Instant.now().plusSeconds(60));
            pass(Duration.ofSeconds(3));
            assertThat(a.get(itsOwn).isHit()).isTrue();
            assertThat(catalog.queries()).isEqualTo(2);

            catalog.reprice(itsOwn, 2);
            a.invalidate(itsOwn);
            Eventually.until(() -> skewed.get(itsOwn), reply -> reply.price() == 2);
            assertThat(catalog.queries()).isEqualTo(3);
        }
    }

    private static int age(Reply reply) {
        return Integer.parseInt(reply.header("Age"));
    }
}
