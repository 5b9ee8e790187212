package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Promises 8, 9 and 10: Postgres fails, vanishes or hangs. */
class PostgresOutageTest extends FleetTest {

    enum Fault {
        ERROR,
        CUT,
        FROZEN;

        void strike() {
            switch (this) {
                case ERROR -> catalog.failQueries(true);
                case CUT -> fleet.forEach(member -> member.postgres().cut());
                case FROZEN -> fleet.forEach(member -> member.postgres().freeze());
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void promise8StalePricesAreServedUntilStaleIfErrorEndsAndThenItRecovers(Fault fault) {
        warm();
        catalog.reprice(region, 2);
        fault.strike();

        pass(UNTIL_TOO_STALE);
        assertThat(replies(send(30, fleet))).allSatisfy(reply -> {
            assertThat(reply.price()).isEqualTo(1);
            assertThat(reply.cacheStatus()).contains("; ttl=-").endsWith("; detail=stale-if-error");
            assertThat(Integer.parseInt(reply.header("Age"))).isGreaterThanOrEqualTo(120);
        });
        settle();
        assertThat(redis.entry(region)).as("an error evicts nothing").isNotNull();

        pass(Duration.ofMinutes(5));
        assertThat(replies(send(3, fleet))).allSatisfy(reply -> {
            assertThat(reply.status()).isEqualTo(503);
            assertThat(reply.header("Retry-After")).matches("[1-5]");
            assertThat(reply.body()).doesNotContain("probe", "SELECT", "Exception");
        });

        catalog.failQueries(false);
        fleet.forEach(member -> member.postgres().heal());
        Eventually.until(() -> {
            pass(Duration.ofSeconds(5));
            return replies(send(3, fleet)).stream().allMatch(reply -> reply.price() == 2);
        });
    }

    @Test
    void promise8OnceAQueryHasFailedNobodyWaitsForTheNextAttempt() {
        warm();
        catalog.failQueries(true);
        pass(UNTIL_TOO_STALE);
        a.get(region);
        a.scheduler().forgetWaiters();
        catalog.closeGate();
        pass(Duration.ofSeconds(2));

        assertThat(replies(send(20, List.of(a)))).allMatch(reply -> reply.isHit() && reply.price() == 1);

        catalog.awaitQueries(2);
        assertThat(waitingRequests()).isZero();
    }

    @Test
    void promise8AttemptsFollowABackoffAndNotTheTraffic() {
        set("{\"guard\":false}"); // Or the breaker would hide a missing backoff.
        warm();
        catalog.failQueries(true);
        pass(UNTIL_STALE);

        List<Integer> attempts = new ArrayList<>();
        for (int second = 0; second < 18; second++) {
            catalog.resetCount();
            assertThat(replies(send(20, List.of(a)))).allMatch(reply -> reply.price() == 1);
            settle();
            for (long i = catalog.queries(); i > 0; i--) {
                attempts.add(second);
            }
            pass(Duration.ofSeconds(1));
        }

        assertThat(attempts).containsExactly(0, 1, 3, 7, 12, 17);
    }

    @Test
    void promise8TheFleetMakesOneAttemptASecondAtMost() {
        warm();
        catalog.failQueries(true);
        pass(UNTIL_STALE);

        for (int second = 1; second <= 3; second++) {
            assertThat(replies(send(6, fleet))).allMatch(reply -> reply.price() == 1);
            settle();
            assertThat(catalog.queries()).isEqualTo(second);
            pass(Duration.ofSeconds(1));
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void promise8TheBreakerSparesAFailingDatabaseFromManyKeys(CapturedOutput log) {
        List<String> regions = catalog.newRegions(30);
        pass(Duration.ofSeconds(3));
        catalog.failQueries(true);
        int before = log.length();

        regions.forEach(cold -> assertThat(a.get(cold).status()).isEqualTo(503));

        // Five open it. A slow run may see a probe or two more.
        assertThat(catalog.queries()).isBetween(5L, 7L);
        assertThat(a.health("postgresBreaker")).isEqualTo("open");
        assertThat(a.metric("pricing_cache_breaker_open", "postgres")).isEqualTo(1);
        assertThat(a.isReady()).isTrue();
        assertThat(log.toString().substring(before)).containsOnlyOnce("WARN");
    }

    @Test
    void promise8AnErrorNeverBecomesA404() {
        String unheardOf = catalog.newRegion();
        pass(Duration.ofSeconds(5));
        a.postgres().cut();

        assertThat(a.get(unheardOf).status()).isEqualTo(503);
        assertThat(a.get("").json().get("regions").toString()).contains(region);
    }

    @Test
    void promise9WaitersFailWithTheirLeaderAndDoNotRetryInTurn() {
        catalog.closeGate();
        catalog.failQueries(true);
        var requests = send(64, fleet);
        awaitWaiters(64);

        catalog.openGate();

        assertThat(replies(requests)).allMatch(reply -> reply.status() == 503);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void promise9And10AHungQueryIsStoppedInPostgresAndAllItsWaitersFinish() {
        var leader = startQuery(a);
        assertThat(catalog.activeQueries()).isEqualTo(1);
        var waiters = send(30, fleet);

        Reply reply = leader.join();

        assertThat(catalog.activeQueries()).as("while the gate is still closed").isZero();
        assertThat(reply.body()).contains("The database could not answer");
        assertThat(replies(waiters)).allMatch(waiter -> waiter.status() == 503);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void promise10AQueryWhoseConnectionIsCutStopsLongBeforeItsTimeout() {
        try (var patient = newMember(Duration.ZERO).start("--pricing.cache.query-timeout=5m")) {
            var request = startQuery(patient);

            patient.postgres().cut();

            assertThat(request.join().status()).isEqualTo(503);
            Eventually.until(catalog::activeQueries, active -> active == 0);
        }
    }

    @Test
    void promise8AnInstanceThatCannotReachPostgresDoesNotKeepTheOthersFromIt() {
        a.postgres().cut();

        // Each time, a asks first.
        for (int status : new int[] {503, 503, 200}) {
            a.get(region);
            assertThat(b.get(region).status()).isIn(status, 200);
            pass(Duration.ofSeconds(1));
        }
    }
}
