package corral.production;

import static corral.support.RedisAdmin.entryKey;
import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Member;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Instances that differ, as in a deploy, and a Redis that has gone back in time, as in a failover. */
class SharedRedisTest extends FleetTest {

    @Test
    void instancesWithDifferentStrategiesShareOneQuery() {
        b.set("{\"strategy\":\"lock\"}");
        c.set("{\"strategy\":\"stale-while-revalidate\"}");
        var leader = startQuery(a);
        var requests = send(30, fleet);
        awaitWaiters(31);

        catalog.openGate();

        assertThat(replies(requests))
                .allMatch(reply -> reply.body().equals(leader.join().body()));
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void anotherEntryVersionHasItsOwnEntriesAndTheSameInvalidations() {
        try (Member next = newMember(Duration.ZERO).start("--pricing.cache.entry-version=2")) {
            warm();
            String old = redis.entry(region);

            assertThat(next.get(region).isHit()).isFalse();
            assertThat(redis.entry(region)).isEqualTo(old);

            catalog.reprice(region, 2);
            a.invalidate(region);
            Eventually.until(() -> next.get(region), reply -> reply.price() == 2);
            catalog.reprice(region, 3);
            next.invalidate(region);
            awaitPrice(3);
        }
    }

    @Test
    void anotherKeyPrefixSharesNoEntryLeaseOrInvalidation() {
        try (Member other = newMember(Duration.ZERO).start("--pricing.cache.key-prefix=staging")) {
            warm();
            redis.holdLease(region, "ours", Duration.ofMinutes(1));
            catalog.reprice(region, 2);

            assertThat(other.get(region).price()).isEqualTo(2);
            assertThat(other.invalidate(region).status()).isEqualTo(204);

            a.scheduler().sweepOnce();
            assertThat(a.get(region).price()).isEqualTo(1);
            assertThat(redis.lease(region)).isEqualTo("ours");
        }
    }

    @Test
    void anInstanceThatHeardAnInvalidationRepairsARedisThatLostIt() {
        warm();
        String old = redis.entry(region);
        catalog.reprice(region, 2);
        a.invalidate(region);

        redis.commands().flushall();
        redis.commands().set(entryKey(region), old);

        assertThat(a.get(region).price()).isEqualTo(2);
        assertThat(redis.entry(region)).contains("2.00");
    }
}
