package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import corral.cache.Outcome;
import corral.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LifeAndScaleTest extends NodesTest {

    @Test
    void promise26AStoppedCacheWorksAgainAndCatchesUpWithWhatItMissed() {
        Node a = start();
        Node b = start();
        warm(List.of("key"));

        a.context.stop();
        source.write("key");
        b.cache.evict("key");
        a.context.start();

        assertThat(read(a, "key").value()).isEqualTo(1);
        assertThat(read(a, "cold").outcome()).isEqualTo(Outcome.MISS);
        assertThat(read(b, "cold").outcome()).isEqualTo(Outcome.HIT);
        a.clock().stopSweeping();
        source.write("key");
        b.cache.evict("key");
        awaitValue(a, "key", 2);
    }

    @Test
    void promise27IdleKeysCostRedisNothingAndWeighAboutTheirSize() {
        Node a = start(
                "spring.data.redis.port=" + server.port(),
                "corral.defaults.near-cache-size=34MB",
                "corral.defaults.refresh=caller",
                "corral.defaults.max-concurrent-queries=32",
                "corral.redis.timeout=10s");
        Node b = start();
        nodes.forEach(node -> node.clock().stopSweeping());
        b.redis.loseMessages();
        long whenEmpty = bytesSentInOneSecond(a);

        Lists.partition(keys(100_000), 3125).stream()
                .map(share -> CompletableFuture.runAsync(() -> share.forEach(key -> a.cache.get(key, k -> 1)), callers))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(a.vitals().nearKeys()).isEqualTo(100_000);
        assertThat(bytesSentInOneSecond(a)).isLessThan(whenEmpty + 100);
        assertThat(read(b, "key7").value()).isEqualTo(1);
    }

    @Test
    void promise27WhatRedisHoldsLastsAboutAsLongAsAnEntryCanLive() {
        Node a = start();
        start("corral.defaults.ttl=10m");
        warm(List.of("key", "marked", "evicted"));

        a.cache.refresh("marked");
        a.cache.evict("evicted");

        assertThat(redis.keys("*")).allSatisfy(key -> assertThat(redis.ttl(key)).isBetween(0L, 1800L));
    }

    @Test
    void promise28InstancesThatWarmUpTogetherShareTheWork() {
        List<Node> fleet = List.of(start(), start(), start());
        List<String> keys = keys(200);
        source.closeGate();

        List<CompletableFuture<Integer>> warmed = fleet.stream()
                .map(node -> CompletableFuture.supplyAsync(
                        () -> node.cache.warm(keys, source, Duration.ofMinutes(1)), callers))
                .toList();

        // Twelve permits. Now and then two instances draw the same key, and one of them waits for the other.
        Eventually.until(source::started, loads -> loads >= 8);
        fleet.forEach(
                node -> assertThat(node.vitals().guard().limiter().inUse()).isLessThanOrEqualTo(4));
        source.openGate();
        assertThat(warmed).allSatisfy(count -> assertThat(count.join()).isEqualTo(200));
        assertThat(source.started()).isEqualTo(200);
        assertThat(source.peak()).isLessThanOrEqualTo(12);
    }

    private long bytesSentInOneSecond(Node node) {
        long before = info("stats", "total_net_input_bytes:");
        node.clock().sweepOnce();
        return info("stats", "total_net_input_bytes:") - before;
    }
}
