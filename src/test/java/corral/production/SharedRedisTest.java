package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Catalog;
import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Instance;
import corral.support.Member;
import java.time.Duration;
import java.util.List;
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
            holdLease(region, "ours", Duration.ofMinutes(1));
            catalog.reprice(region, 2);

            assertThat(other.get(region).price()).isEqualTo(2);
            assertThat(other.invalidate(region).status()).isEqualTo(204);

            a.scheduler().sweepOnce();
            assertThat(a.get(region).price()).isEqualTo(1);
            assertThat(redis.lease(region)).isEqualTo("ours");
        }
    }

    @Test
    void anotherDatabaseSharesNoEntryOrLease() {
        try (Catalog other = new Catalog();
                Instance staging = new Instance()) {
            other.add(region);
            other.reprice(region, 99);
            staging.with(other.database().arguments())
                    .with(redisServer.arguments())
                    .start();

            assertThat(staging.get(region).price()).isEqualTo(99);
            assertThat(a.get(region).price()).isEqualTo(1);

            a.invalidate(region);
            staging.invalidate(region);
            catalog.resetCount();
            var held = startQuery(a);
            assertThat(staging.get(region).price()).isEqualTo(99);
            assertThat(held).isNotDone();
        }
    }

    /** It knows nothing of sources, so it deletes none of our entries, and we delete none of its. */
    @Test
    void invalidationsCrossWithD1225c4() {
        String invalidated = "corral:{" + region + "}:invalidated";
        warm();
        catalog.reprice(region, 2);

        List<String> time = redis.commands().time();
        long micros = Long.parseLong(time.get(0)) * 1_000_000 + Long.parseLong(time.get(1));
        redis.commands().set(invalidated, Long.toString(micros));
        assertThat(redis.commands().publish("corral:changes", micros + " " + region))
                .isEqualTo(fleet.size());
        awaitPrice(2);

        a.invalidate(region);
        assertThat(Long.parseLong(redis.commands().get(invalidated))).isGreaterThan(micros);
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
