package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import io.lettuce.core.KillArgs;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Promises 5 and 6: an invalidation races a query, cannot be recorded, or is not heard. */
class InvalidationTest extends FleetTest {

    @Test
    void promise5AResultFromBeforeTheInvalidationIsOnlyForThoseWhoWereWaiting() {
        // Instance a hears nothing, so only the fence can save it.
        a.redis().loseMessages();
        a.scheduler().stopSweeping();
        var old = startQueryThenReprice();

        assertThat(b.invalidate(region).status()).isEqualTo(204);
        catalog.openGate();

        assertThat(old.join().price()).isEqualTo(1);
        assertThat(old.join().cacheStatus()).doesNotContain("stored");
        assertThat(old.join().header("Cache-Control")).isEqualTo("no-store");
        assertThat(redis.commands().pttl(entryKey(region))).isLessThanOrEqualTo(1000);
        assertThat(replies(send(3, fleet))).allMatch(reply -> reply.price() == 2);
    }

    @Test
    void promise5ANewRequestIsNotGivenTheOldQuerysResult() {
        a.redis().loseMessages();
        a.scheduler().stopSweeping();
        var old = startQueryThenReprice();

        a.invalidate(region);

        var next = a.getLater(region);
        awaitWaiters(2);
        catalog.openGate();
        assertThat(old.join().price()).isEqualTo(1);
        assertThat(next.join().price()).isEqualTo(2);
        assertThat(replies(send(3, fleet))).allMatch(reply -> reply.price() == 2);
    }

    @Test
    void promise5ARefreshInTheBackgroundCannotBringTheOldPriceBack() {
        warm();
        pass(UNTIL_STALE);
        assertThat(startQueryThenReprice().join().isHit()).isTrue();

        b.invalidate(region);
        catalog.openGate();
        settle();

        assertThat(c.get(region).price()).isEqualTo(2);
        assertThat(a.get(region).price()).isEqualTo(2);
    }

    @Test
    void promise5AQueryThatRanWithoutRedisIsDroppedToo() {
        a.redis().cut();
        var old = startQueryThenReprice();
        b.invalidate(region);
        a.redis().heal();
        Eventually.until(() -> a.health("redis").equals("ok") && redis.subscribers() == 3);
        Eventually.until(() -> a.invalidate(catalog.newRegion()).status() == 204);
        a.scheduler().sweepOnce();

        catalog.openGate();
        old.join();

        assertThat(a.get(region).price()).isEqualTo(2);
    }

    @Test
    void promise5TheOtherInstancesHearOfItByMessage() {
        warm();
        fleet.forEach(member -> member.scheduler().stopSweeping());
        catalog.reprice(region, 2);

        a.invalidate(region);

        // Nobody has stored a new value for them to hear of instead.
        Eventually.until(() -> b.get(region), reply -> reply.price() == 2);
        awaitPrice(2);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void promise5AnInvalidatedPriceIsNotServedEvenWhenPostgresFails() {
        warm();
        catalog.failQueries(true);

        a.invalidate(region);

        assertThat(a.get(region).status()).isEqualTo(503);
    }

    @ParameterizedTest
    @EnumSource(names = {"CUT", "FROZEN", "READ_ONLY"})
    void promise5TheDeleteAnswers503IfRedisCannotRecordIt(RedisFault fault) {
        warm();
        fault.strike(fleet, redis);

        Reply reply = a.invalidate(region);

        assertThat(reply.status()).isEqualTo(503);
        assertThat(reply.header("Retry-After")).isEqualTo("1");
        assertThat(reply.body()).contains("Redis did not record");
    }

    @Test
    void promise34TheDeleteWorksOnAFullRedis() {
        warm();
        redis.fill();
        catalog.reprice(region, 2);

        assertThat(a.invalidate(region).status()).isEqualTo(204);

        assertThat(fleet).allMatch(member -> member.get(region).price() == 2);
    }

    @Test
    void promise29OnceTheDeleteHasAnsweredNoInstanceHasTheOldPrice() {
        warm();
        b.redis().delay(Duration.ofMillis(30));

        for (int price = 2; price <= 6; price++) {
            catalog.reprice(region, price);
            assertThat(a.invalidate(price % 2 == 0 ? region : "").status()).isEqualTo(204);
            assertThat(b.get(region).price()).isEqualTo(price);
        }
    }

    @Test
    void promise6ARenewalMakesUpForALostMessageBeforeTheDeleteAnswers() {
        warm();
        b.redis().loseMessages();
        catalog.reprice(region, 2);

        a.invalidate(region);

        assertThat(b.get(region).price()).isEqualTo(2);
    }

    @Test
    void promise6AnInstanceThatWasCutOffCatchesUpByItself() {
        warm();
        b.redis().cut();
        catalog.reprice(region, 2);
        a.invalidate(region);
        assertThat(b.get(region).price()).as("while cut off").isEqualTo(1);

        b.redis().heal();

        Eventually.until(() -> b.get(region), reply -> reply.price() == 2);
    }

    @Test
    void promise6AKilledSubscriptionComesBack() {
        warm();
        fleet.forEach(member -> member.scheduler().stopSweeping());
        assertThat(redis.commands().clientKill(KillArgs.Builder.typePubsub())).isEqualTo(3);
        Eventually.until(() -> redis.subscribers() == 3);
        catalog.reprice(region, 2);

        a.invalidate(region);

        Eventually.until(() -> b.get(region), reply -> reply.price() == 2);
    }

    @Test
    void promise5ARegionThatHasJustBeenRemovedCanStillBeInvalidated() {
        b.get(region);
        catalog.remove(region);
        pass(Duration.ofSeconds(3));
        assertThat(a.get("").body()).doesNotContain('"' + region + '"');

        assertThat(a.invalidate(region).status()).isEqualTo(204);

        Eventually.until(() -> b.get(region).status() == 404);
    }

    /** Leaves instance a with a query at the gate that will return the old price, 1. */
    private CompletableFuture<Reply> startQueryThenReprice() {
        var request = startQuery(a);
        catalog.letNewQueriesPass();
        catalog.reprice(region, 2);
        return request;
    }
}
