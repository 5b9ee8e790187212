package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import corral.support.Member;
import corral.support.ServiceProcess;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Promises 3, 4 and 16: the instance that holds the lease is killed, paused or told to stop. */
class LostHolderTest extends FleetTest {

    @Test
    void promise3OneSuccessorTakesOverAColdKeyFromAKilledProcess() {
        try (ServiceProcess doomed = newProcess()) {
            var lost = startQuery(doomed);
            catalog.letNewQueriesPass();
            var waiters = send(30, fleet);
            awaitWaiters(30);

            doomed.kill();

            // This is what bounds the wait: the dead holder's lease has under half a second to run.
            assertThat(redis.commands().pttl(leaseKey(region))).isLessThan(500);
            assertThat(replies(waiters)).allMatch(reply -> reply.price() == 1);
            assertThat(catalog.queries()).isEqualTo(2);
            assertThat(lost).failsWithin(Duration.ofSeconds(30));
        }
    }

    @Test
    void promise3NobodyNoticesWhenTheRefresherOfAWarmKeyIsKilled() {
        try (ServiceProcess doomed = newProcess()) {
            warm();
            catalog.reprice(region, 2);
            pass(UNTIL_STALE);
            catalog.closeGate();
            assertThat(doomed.get(region).isHit()).isTrue();
            catalog.awaitQueries(1);
            catalog.letNewQueriesPass();

            doomed.kill();

            assertThat(replies(send(30, fleet))).allMatch(Reply::isHit);
            awaitPrice(2);
            assertThat(waitingRequests()).isZero();
            assertThat(catalog.queries()).isEqualTo(2);
        }
    }

    @Test
    void promise4ALateHolderDoesNotOverwriteANewerValue() {
        var late = startQuery(a);
        a.redis().freeze();
        catalog.letNewQueriesPass();
        catalog.reprice(region, 2);
        pass(Duration.ofSeconds(1));
        assertThat(b.get(region).price()).isEqualTo(2);
        String newer = redis.entry(region);
        double fenced = a.metric("pricing_cache_fenced_writes_total");

        a.redis().heal();
        Eventually.until(() -> a.health("redisBreaker").equals("closed"));
        a.scheduler().advance(Duration.ofSeconds(2));
        catalog.openGate();
        late.join();

        assertThat(redis.entry(region)).isEqualTo(newer);
        assertThat(a.metric("pricing_cache_fenced_writes_total")).isEqualTo(fenced + 1);
        assertThat(a.get(region).price()).isEqualTo(2);
    }

    @Test
    void promise4ALateHolderNeitherFreesNorExtendsNorMarksItsSuccessorsLease() {
        for (boolean failing : List.of(false, true)) {
            a.invalidate(region);
            redis.commands().del(leaseKey(region));
            catalog.resetCount();
            var late = startQuery(a);
            holdLease(region, "successor", Duration.ofMinutes(1));
            long before = redis.calls("evalsha");
            Eventually.until(() -> redis.calls("evalsha") > before + 1); // Its renewals.

            catalog.failQueries(failing);
            catalog.openGate();
            late.join();

            assertThat(redis.lease(region)).isEqualTo("successor");
            assertThat(redis.commands().pttl(leaseKey(region))).isGreaterThan(10_000);
            assertThat(redis.entry(region)).isNull();
        }
    }

    @Test
    void promise4AValueThatSleptThroughALongPauseIsNotServedAsNew() {
        var beforePause = startQuery(a);
        catalog.reprice(region, 2);
        pass(Duration.ofMinutes(10));
        var afterPause = a.getLater(region);
        awaitWaiters(2);
        redis.commands().del(leaseKey(region));

        catalog.openGate();

        assertThat(beforePause.join().status()).isEqualTo(503);
        assertThat(afterPause.join().price()).isEqualTo(2);
        assertThat(a.get(region).price()).isEqualTo(2);
    }

    @Test
    void promise16SigtermDrainsRequestsAndThenReleasesTheLease() {
        String cold = catalog.newRegion();
        try (ServiceProcess stopping = newProcess("--pricing.cache.query-timeout=1m")) {
            warm();
            pass(UNTIL_STALE);
            catalog.closeGate();
            assertThat(stopping.get(region).isHit()).isTrue();
            catalog.awaitQueries(1); // This refresh never ends.
            holdLease(cold, "another instance", Duration.ofMinutes(1));
            long tries = redis.calls("pttl");
            var request = stopping.getLater(cold);
            Eventually.until(() -> redis.calls("pttl") > tries);

            stopping.terminate();
            Eventually.until(() -> stopping.child().log().contains("Commencing graceful shutdown"));
            catalog.letNewQueriesPass();
            redis.commands().del(leaseKey(cold));
            assertThat(request.join().price()).isEqualTo(1);

            // Left alone, the lease would expire. Only a release counts as a DEL.
            assertThat(redis.lease(region)).isNotNull();
            long deletes = redis.calls("del");
            stopping.child().awaitExit();
            assertThat(redis.calls("del")).isEqualTo(deletes + 1);
            assertThat(redis.lease(region)).isNull();
        }
    }

    @Test
    void promise16ARefreshThatEndsWithinTheGraceIsStored() {
        try (Member stopping = newMember(Duration.ZERO).start()) {
            warm();
            catalog.reprice(region, 2);
            pass(UNTIL_STALE);
            assertThat(startQuery(stopping).join().isHit()).isTrue();
            stopping.scheduler().forgetWaiters();

            // Its clock stands still, so the grace lasts until the gate opens.
            var stopped = CompletableFuture.runAsync(stopping.instance()::close);
            Eventually.until(() -> stopping.scheduler().waits() > 0 || stopped.isDone());
            catalog.openGate();
            stopped.join();

            assertThat(redis.entry(region)).contains(":2.00,");
        }
    }
}
