package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Result;
import corral.support.Eventually;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LostChangesTest extends NodesTest {

    private final Node a = start();
    private final Node b = start();

    @Test
    void promise20AnInvalidationThatRedisMissedHoldsHereAndReachesTheFleetLater() {
        warm(List.of("key", "other"));
        source.write("key");
        a.redis.cut();

        assertThat(a.cache.evict("key")).isFalse();

        assertThat(a.health().queuedChanges()).isEqualTo(1);
        assertThat(read(a, "key").value()).isEqualTo(1);
        assertThat(read(b, "key").value()).isEqualTo(0);
        a.redis.heal();
        awaitValue(b, "key", 1);
        assertThat(read(b, "other").waited()).isFalse();
        Eventually.until(() -> a.health().queuedChanges() == 0);
    }

    @Test
    void promise20ARequestThatFollowsAQueuedClearGetsNoOlderEntryWhenRedisIsBack() {
        a.redis.cut();
        Runnable gate = source.closeGate();
        var unused = readLater(a, "key");
        source.awaitStarted(1);
        source.letNewLoadsPass();
        read(b, "key");
        source.write("key");
        assertThat(a.cache.clear()).isFalse();
        CompletableFuture<Result<Integer>> afterTheClear = readLater(a, "key");
        awaitWaiters(2);

        a.redis.heal();
        Eventually.until(() -> a.health().queuedChanges() == 0);
        gate.run();

        assertThat(afterTheClear.join().value()).isEqualTo(1);
    }

    @Test
    void promise20ARedisThatRefusesWritesDoesNotHandBackTheEntryThatItCouldNotInvalidate() {
        warm(List.of("key"));
        source.write("key");
        redis.configSet("min-replicas-to-write", "1");

        assertThat(a.cache.evict("key")).isFalse();

        assertThat(read(a, "key").value()).isEqualTo(1);
        redis.configSet("min-replicas-to-write", "0");
        awaitValue(b, "key", 1);
    }

    @Test
    void promise20TheQueueOverflowsIntoAll() {
        warm(List.of("last", "unnamed"));
        source.write("last");
        source.write("unnamed");
        a.redis.cut();

        keys(15_000).forEach(a.cache::evict);
        a.cache.evict("last");

        assertThat(a.health().queuedChanges()).isEqualTo(10_001);
        assertThat(read(a, "last").value()).isEqualTo(1);
        a.redis.heal();
        awaitValue(b, "last", 1);
        assertThat(read(b, "unnamed").value()).isEqualTo(1);
        assertThat(info("commandstats", "cmdstat_evalsha:calls=")).isLessThan(1000);
    }

    @Test
    void promise21AfterAFlushAnInstanceRefreshesWhatItHoldsAndServesMeanwhile() {
        warm(List.of("key", "idle"));
        b.clock().stopSweeping();
        b.redis.loseMessages();
        source.write("key");
        a.cache.evict("key");
        redis.flushall();
        source.closeGate();

        b.clock().sweepOnce();

        assertThat(read(b, "key")).extracting(Result::value, Result::waited).containsExactly(0, false);
        source.openGate();
        awaitValue(b, "key", 1);
        settle();
        assertThat(source.started()).isEqualTo(3);
    }

    /** A replica that is promoted has the log's start, and lacks its end. */
    @Test
    void promise21AFailoverThatLosesTheLastChangeIsNoticedByAnInstanceThatNeverHeardOfIt() {
        warm(List.of("key"));
        nodes.forEach(node -> node.clock().stopSweeping());
        b.redis.loseMessages();
        List<String> replicated = redis.keys("*");
        List<byte[]> dumps = replicated.stream().map(redis::dump).toList();
        source.write("key");
        a.cache.evict("key");
        redis.flushall();
        for (int i = 0; i < dumps.size(); i++) {
            redis.restore(replicated.get(i), 60_000, dumps.get(i));
        }

        a.clock().sweepOnce();
        b.clock().sweepOnce();

        assertThat(read(b, "key").waited()).isFalse();
        awaitValue(b, "key", 1);
    }
}
