package corral.cache.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Its strength, one query for a herd, is in {@link HerdTest}. */
class LockStrategyTest extends FleetTest {

    @BeforeEach
    void select() {
        use("lock");
    }

    @Test
    void aDeadHolderStallsItsWaitersUntilItsLockRunsOut() {
        var holder = startQuery(a);
        assertThat(redis.commands().pttl(leaseKey(region))).isBetween(1500L, 3000L);
        String lock = redis.lease(region);
        a.redis().cut();
        a.postgres().cut();
        holder.join();
        catalog.openGate();
        assertThat(redis.lease(region)).as("the lock outlives its holder").isEqualTo(lock);
        long expired = expiredKeys();

        assertThat(replies(send(8, List.of(b)))).allMatch(reply -> reply.price() == 1);

        assertThat(expiredKeys()).as("it ended by expiry").isGreaterThan(expired);
        assertThat(b.scheduler().waitingRequests()).isEqualTo(8);
        assertThat(catalog.queries()).isEqualTo(2);
    }

    @Test
    void aWaiterGivesUpAtItsDeadline() {
        holdLease(region, "another instance", Duration.ofMinutes(1));
        var waiter = b.getLater(region);
        awaitWaiters(1);

        pass(Duration.ofSeconds(7));

        assertThat(waiter.join().status()).isEqualTo(503);
        assertThat(catalog.queries()).isZero();
    }

    @Test
    void aLateHolderLeavesItsSuccessorsLockButOverwritesItsValue() {
        var late = startQuery(a);
        catalog.letNewQueriesPass();
        catalog.reprice(region, 2);
        redis.commands().del(leaseKey(region));
        Eventually.until(() -> b.get(region), reply -> reply.price() == 2);
        holdLease(region, "successor", Duration.ofMinutes(1));

        catalog.openGate();
        late.join();

        assertThat(redis.lease(region)).isEqualTo("successor");
        assertThat(b.get(region).price()).isEqualTo(1);
    }

    private static long expiredKeys() {
        return Long.parseLong(redis.commands().info("stats").replaceAll("(?s).*\\bexpired_keys:(\\d+).*", "$1"));
    }
}
