package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Promises 1 and 2: a hot key expires, and a key is cold. */
class ExpiryTest extends FleetTest {

    @Test
    void promise1NobodyWaitsWhileOneQueryRefreshesAnExpiredKey() {
        warm();
        catalog.reprice(region, 2);
        pass(UNTIL_STALE);
        catalog.closeGate();

        List<Reply> replies = replies(send(90, fleet));
        catalog.awaitQueries(1);

        assertThat(replies).allMatch(reply -> reply.cacheStatus().startsWith("corral; hit; ttl=-"));
        catalog.openGate();
        awaitPrice(2);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void promise1AHotKeyIsRefreshedBeforeItExpires() {
        set("{\"jitter\":0}");
        loadSlowly(Duration.ofSeconds(3));
        catalog.reprice(region, 2);
        pass(Duration.ofSeconds(56));

        Reply refreshed = Eventually.until(() -> a.get(region), reply -> reply.price() == 2);

        assertThat(refreshed.isHit()).isTrue();
        assertThat(catalog.queries()).isEqualTo(1);
    }

    /** A draw of 0 never volunteers. The other always does, as some request will at a high enough rate. */
    @ParameterizedTest
    @ValueSource(doubles = {0, 0.9999999999999999})
    void promise1AnyRequestRateCostsAtMostThirteenQueriesInTenTtls(double draw) {
        set("{\"jitter\":0}");
        fleet.forEach(member -> member.scheduler().alwaysDraw(draw));
        loadSlowly(Duration.ofSeconds(3));

        for (int step = 0; step < 100; step++) {
            catalog.closeGate();
            long before = catalog.queries();
            assertThat(replies(send(3, fleet))).allMatch(Reply::isHit);
            // If a query has started, it takes half of this step.
            Eventually.until(() -> catalog.queries() > before
                    || fleet.stream().allMatch(member -> member.scheduler().isIdle()));
            pass(Duration.ofSeconds(3));
            catalog.openGate();
            settle();
            pass(Duration.ofSeconds(3));
        }

        assertThat(catalog.queries()).isBetween(8L, 13L);
    }

    /** The default jitter's shortest TTL is 54 s, and 1.3 queries in 60 s is one every 46.2 s. */
    @Test
    void promise1NotEvenTheShortestLifeIsRefreshedTooEarly() {
        set("{\"ttl\":\"54s\",\"jitter\":0}");
        a.redis().loseMessages(); // So that its copy's age comes from the test's clock alone.
        a.scheduler().alwaysDraw(0.9999999999999999);
        loadSlowly(Duration.ofMillis(300));

        pass(Duration.ofMillis(46_200 - 300));
        a.get(region);
        settle();
        assertThat(catalog.queries()).isZero();

        pass(Duration.ofSeconds(2));
        a.get(region);
        catalog.awaitQueries(1);
    }

    @Test
    void promise2AColdKeyCostsOneQuery() {
        catalog.closeGate();
        var requests = send(64, fleet);
        awaitWaiters(64);
        catalog.openGate();

        List<Reply> replies = replies(requests);

        assertThat(replies).allMatch(reply -> reply.price() == 1);
        assertThat(replies)
                .filteredOn(reply -> reply.cacheStatus().equals("corral; fwd=uri-miss; collapsed"))
                .hasSize(63);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void promise2WaitersAreWokenByTheResultAndNotByPolling() {
        fleet.forEach(member -> member.scheduler().stopPolling());
        var leader = startQuery(a);
        var waiters = send(2, List.of(b, c));
        // One wait each for the request, and one for its flight.
        Eventually.until(() -> b.scheduler().waits() >= 2 && c.scheduler().waits() >= 2);

        catalog.openGate();

        assertThat(leader.join().price()).isEqualTo(1);
        assertThat(replies(waiters)).allMatch(reply -> reply.price() == 1);
    }

    @Test
    void promise2ASlowHolderKeepsItsLease() {
        var leader = startQuery(a);
        var waiter = b.getLater(region);

        // Twenty polls outlast two leases.
        Eventually.until(() -> b.scheduler().waits() > 20 || catalog.queries() > 1);
        catalog.openGate();

        assertThat(waiter.join().body()).isEqualTo(leader.join().body());
        assertThat(catalog.queries()).isEqualTo(1);
    }

    /** XFetch scales with the last query's time, which is nothing on a clock that stands still. */
    private void loadSlowly(Duration cost) {
        var first = startQuery(a);
        pass(cost);
        catalog.openGate();
        first.join();
        warm();
    }
}
