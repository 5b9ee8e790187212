package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.support.Eventually;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class TroubledRedisTest extends NodesTest {

    @Test
    void promise23ASlowRedisCostsFewExtraLoadsAndTheCacheFills() {
        String permits = "corral.defaults.max-concurrent-queries=16";
        List<Node> fleet = List.of(startOnRealClock(permits), startOnRealClock(permits), startOnRealClock(permits));
        fleet.forEach(node -> read(node, "first"));
        fleet.forEach(node -> node.redis.delay(Duration.ofMillis(150)));
        source.take(Duration.ofMillis(300));
        List<String> keys = keys(200);

        fleet.stream()
                .flatMap(node -> keys.stream().map(key -> CompletableFuture.runAsync(() -> insist(node, key), callers)))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(source.started() - 1).isBetween(200, 220);
        assertThat(redis.keys("corral:numbers:{key*}:v1:*")).hasSize(200);
    }

    @Test
    void promise23LeasesThatKeepBeingEvictedShowAsDegraded() {
        Node a = start();
        Node b = start();
        for (String key : keys(3)) {
            assertThat(a.health().degraded()).isFalse();
            int loads = source.started();
            source.closeGate();
            CompletableFuture<Result<Integer>> read = readLater(a, key);
            source.awaitStarted(loads + 1);
            redis.del("corral:numbers:{" + key + "}:lease:app");
            source.openGate();
            assertThat(read.join().value()).isEqualTo(0);
        }

        assertThat(a.health().redis()).isEqualTo("losing leases");
        assertThat(b.health().degraded()).isFalse();
        keys(20).forEach(key -> read(a, key));
        assertThat(a.health().degraded()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "channels, refusing messages, channel",
        "EVALSHA, refusing commands, evalsha",
        "TIME, refusing commands, (?i)time|run this command",
        "XADD, refusing commands, (?i)xadd|run this command"
    })
    void promise25ARefusalIsNamedSteadilyAndOnce(String refused, String state, String cause, CapturedOutput log) {
        AclSetuserArgs user =
                AclSetuserArgs.Builder.on().addPassword("secret").allKeys().allCommands();
        redis.aclSetuser(
                "limited",
                refused.equals("channels")
                        ? user.resetChannels()
                        : user.allChannels().removeCommand(CommandType.valueOf(refused)));

        Node a = start("spring.data.redis.username=limited", "spring.data.redis.password=secret");
        start();

        assertSteady(a, state, log);
        assertThat(a.health().redisCause()).containsPattern(cause);
        redis.aclSetuser("limited", AclSetuserArgs.Builder.allCommands().allChannels());
        Eventually.until(() -> !a.health().degraded());
    }

    @Test
    void promise25WithoutItsSecondConnectionAnInstanceStillHearsOfInvalidations(CapturedOutput log) {
        Node b = start();
        redis.configSet("maxclients", Long.toString(info("clients", "connected_clients:") + 1));

        Node a = start();
        Eventually.until(() -> {
            a.clock().sweepOnce();
            return a.health().degraded();
        });

        assertSteady(a, "refusing messages", log);
        source.write("key0");
        b.cache.evict("key0");
        a.clock().sweepOnce();
        assertThat(read(a, "key0").value()).isEqualTo(1);
    }

    /** Each turn stands for one second. */
    private void assertSteady(Node node, String state, CapturedOutput log) {
        long connected = info("clients", "connected_clients:");
        long accepted = info("stats", "total_connections_received:");
        for (String key : keys(5)) {
            node.clock().sweepOnce();
            assertThat(read(node, key).value()).isEqualTo(0);
            assertThat(node.health().redis()).isEqualTo(state);
        }
        assertThat(info("clients", "connected_clients:")).isEqualTo(connected);
        assertThat(info("stats", "total_connections_received:")).isEqualTo(accepted);
        assertThat(log.getAll().lines().filter(line -> line.contains("Redis is")))
                .hasSize(1);
    }

    /** Asks again after a refusal, as a client that is told to retry would. */
    private void insist(Node node, String key) {
        Eventually.until(() -> {
            try {
                return read(node, key).value() == 0;
            } catch (UnavailableException refused) {
                return false;
            }
        });
    }
}
