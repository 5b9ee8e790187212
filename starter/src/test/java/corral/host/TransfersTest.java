package corral.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import corral.cache.redis.RedisConnection;
import corral.host.Hosts.Host;
import corral.support.Engines;
import corral.support.Eventually;
import corral.support.RedisServer;
import corral.support.TcpProxy;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** S6: how values travel over the one connection, when they are large or many. */
class TransfersTest {

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** An entry is a little longer than its value, so these sizes cross each boundary between pieces. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aValueOfAnySizeArrivesWhole(boolean sharded) {
        RedisServer redis = sharded ? hosts.server("cluster-enabled yes") : hosts.redis();
        if (sharded) {
            Hosts.ask(
                    redis.port(),
                    commands ->
                            commands.clusterAddSlots(IntStream.range(0, 16384).toArray()));
            Eventually.until(() ->
                    Hosts.ask(redis.port(), commands -> commands.clusterInfo()).contains("state:ok"));
        }
        Host a = hosts.start("spring.data.redis.port=" + redis.port());
        Host b = hosts.start("spring.data.redis.port=" + redis.port());

        IntStream nearBoundaries =
                IntStream.of(64, 256, 320).flatMap(kb -> IntStream.range(kb * 1024 - 100, kb * 1024 - 60));
        IntStream.concat(nearBoundaries, IntStream.of(7 << 20)).forEach(size -> {
            byte[] value = bytes(size);
            a.read("loaded " + size, value);
            a.cache().put("put " + size, value);
            assertThat(Arrays.equals(b.cache().get("loaded " + size, byte[].class), value))
                    .as("load of " + size)
                    .isTrue();
            assertThat(Arrays.equals(b.cache().get("put " + size, byte[].class), value))
                    .as("put of " + size)
                    .isTrue();
        });

        List<String> keys = Hosts.ask(redis.port(), commands -> commands.keys("*put 7340032*"));
        assertThat(keys).isNotEmpty().allMatch(key -> Hosts.ask(redis.port(), commands -> commands.ttl(key)) > 10);
        assertThat(Hosts.<List<String>>ask(redis.port(), commands -> commands.keys("*:upload:*")))
                .isEmpty();
    }

    /** The link takes over a second for the value, and the timeout is half of that. */
    @Test
    void aLargeValueOnASlowLinkNeitherFailsNorHoldsUpSmallKeys() {
        Host a = hosts.start();
        a.read("large", bytes(7 << 20));
        TcpProxy link = hosts.proxy();
        Host b = hosts.start("spring.data.redis.port=" + link.port(), "corral.redis.timeout=500ms");
        b.read("first", "value");
        link.beforeEachReply(() -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(3)));

        CompletableFuture<Object> large = inBackground(() -> b.read("large", "loaded again"));
        Eventually.until(() -> hosts.calls("strlen") > 0 || large.isDone());
        b.read("small", "from b");

        assertThat(large).isNotDone();
        assertThat(a.read("small", "from a")).isEqualTo("from b");
        assertThat(large.join().getClass()).isEqualTo(byte[].class);
        assertThat(b.bean(RedisConnection.class).health().state().isDegraded()).isFalse();
    }

    @Test
    void aLargePutThatAFullRedisRefusesStillEvicts() {
        Host a = hosts.start();
        Host b = hosts.start();
        b.read("key", "old");
        hosts.ask(redis -> redis.configSet("maxmemory", "1"));

        a.cache().put("key", bytes(1 << 20));

        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void aLargeLoadThatAnEvictionOvertakesIsNotServed() {
        Host a = hosts.start();
        Host b = hosts.start();

        a.things().read("key", () -> {
            b.things().evict("key");
            return bytes(1 << 20);
        });

        assertThat(b.read("key", "new").getClass()).isEqualTo(String.class);
        assertThat(hosts.<List<String>>ask(redis -> redis.keys("*:upload:*"))).isEmpty();
    }

    @Test
    void missesThatComeWhileACommandIsUnansweredShareTheNext() {
        TcpProxy link = hosts.proxy();
        Host a = hosts.start("spring.data.redis.port=" + link.port());
        IntStream.range(0, 500).forEach(key -> a.read(key, "to learn that Redis is near"));
        hosts.ask(redis -> redis.configResetstat());
        link.freeze();

        List<CompletableFuture<Object>> reads = IntStream.range(0, 100)
                .mapToObj(key -> inBackground(() -> a.read("key " + key, key)))
                .toList();
        Eventually.until(() -> Engines.of(a.cache()).vitals().nearKeys() == 600);
        link.heal();

        assertThat(reads.stream().map(CompletableFuture::join))
                .isEqualTo(IntStream.range(0, 100).boxed().toList());
        // A script that takes leases asks this once.
        assertThat(hosts.calls("pubsub(?:.numsub)?")).isBetween(1L, 25L);
    }

    @Test
    void anInterruptedThreadGetsALargeValueAndKeepsItsInterrupt() {
        Host a = hosts.start();
        Host b = hosts.start();
        a.read("key", bytes(100_000));
        b.read("first", "value");

        Thread.currentThread().interrupt();
        Object value = b.read("key", "loaded again");

        assertThat(Thread.interrupted()).isTrue();
        assertThat(value.getClass()).isEqualTo(byte[].class);
    }

    @Test
    void anAclThatStopsLargeValuesShowsInHealth() {
        Host a = hosts.start();
        hosts.ask(redis -> redis.aclSetuser("default", AclSetuserArgs.Builder.removeCommand(CommandType.RENAME)));

        a.read("key", bytes(100_000));

        assertThat(a.bean(RedisConnection.class).health().state().state()).isEqualTo("refusing commands");
    }

    /** The JDK has one thread for all timeouts of futures, and it runs their callbacks too. */
    @Test
    void aFrozenRedisTimesOutForACallerOnTheJdksTimerThread() {
        TcpProxy link = hosts.proxy();
        Host a = hosts.start("spring.data.redis.port=" + link.port(), "corral.redis.timeout=500ms");
        a.read("first", "value");
        link.freeze();

        CompletableFuture<Object> call = new CompletableFuture<>();
        CompletableFuture<Object> withFallback = call.exceptionally(late -> a.read("key", "fallback"));
        var unused = call.orTimeout(1, TimeUnit.MILLISECONDS);

        assertThat(withFallback).succeedsWithin(Duration.ofSeconds(10)).isEqualTo("fallback");
    }

    private static CompletableFuture<Object> inBackground(Supplier<Object> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }

    private static byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }
}
