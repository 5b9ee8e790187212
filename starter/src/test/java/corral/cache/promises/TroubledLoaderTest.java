package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.support.Eventually;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class TroubledLoaderTest extends NodesTest {

    @Test
    void promise22AKeyThatAlwaysFailsDoesNotShutOutTheOthers() {
        Node a = start();
        Node b = start();

        for (int attempt = 0; attempt < 12; attempt++) {
            for (Node node : nodes) {
                assertThatThrownBy(() -> read(node, "bad")).hasMessageContaining("query_canceled");
                node.clock().advance(Duration.ofSeconds(6));
                redis.del("corral:numbers:{bad}:lease:app");
            }
        }

        assertThat(source.started()).isEqualTo(24);
        assertThat(a.health().sourceBreaker()).isEqualTo("closed");
        assertThat(read(a, "cold").value()).isEqualTo(0);
        assertThat(read(b, "colder").value()).isEqualTo(0);
    }

    @Test
    void promise3AHolderThatHasLostItsConnectionsIsNotWaitedFor() {
        Node a = start();
        Node b = start();
        Runnable dead = source.closeGate();
        var unused = readLater(a, "key");
        source.awaitStarted(1);
        source.letNewLoadsPass();
        CompletableFuture<Result<Integer>> waiter = readLater(b, "key");
        Eventually.until(() -> b.clock().waits() > 3);
        assertThat(source.started()).isEqualTo(1);

        // The lease would outlast the waiter's patience.
        a.redis.freeze();
        redis.pexpire("corral:numbers:{key}:lease:app", 60_000);
        a.redis.cut();

        assertThat(waiter.orTimeout(20, TimeUnit.SECONDS).join().value()).isEqualTo(0);
        dead.run();
    }

    @Test
    void promise3AHolderThatMayNotSubscribeDoesNotPassForDead() {
        redis.aclSetuser("default", AclSetuserArgs.Builder.resetChannels());
        Node a = start();
        Node b = start();
        source.closeGate();
        CompletableFuture<Result<Integer>> holder = readLater(a, "key");
        source.awaitStarted(1);
        CompletableFuture<Result<Integer>> waiter = readLater(b, "key");
        Eventually.until(() -> b.clock().waits() > 3 || source.started() > 1);
        source.openGate();

        assertThat(waiter.join().value()).isEqualTo(holder.join().value());
        assertThat(source.started()).isEqualTo(1);
    }

    @Test
    void promise24AHungLoadLosesItsLeaseAtTheDeadlineAndAnotherInstanceTakesOver() {
        Node a = start();
        Node b = start();
        Runnable hang = source.closeGate();
        CompletableFuture<Result<Integer>> hung = readLater(a, "key");
        source.awaitStarted(1);
        source.letNewLoadsPass();
        source.write("key");
        CompletableFuture<Result<Integer>> elsewhere = readLater(b, "key");
        // Long enough for a lease that is not renewed to have run out.
        Eventually.until(() -> b.clock().waits() > 12);
        assertThat(source.started()).isEqualTo(1);

        a.clock().advance(Duration.ofMillis(5001));

        assertThat(elsewhere.join().value()).isEqualTo(1);
        hang.run();
        hung.join();
        assertThat(read(a, "key").value()).isEqualTo(1);
        assertThat(read(start(), "key").value()).isEqualTo(1);
    }

    @Test
    void promise24ALateJoinerHasItsOwnDeadline() {
        Node a = startOnRealClock("corral.defaults.query-timeout=1s");
        Node b = startOnRealClock("corral.defaults.query-timeout=1s");
        Runnable hang = source.closeGate();
        CompletableFuture<Result<Integer>> first = readLater(a, "key");
        source.awaitStarted(1);
        source.letNewLoadsPass();
        // Another holder keeps the lease until after the first request's deadline.
        redis.set("corral:numbers:{key}:lease:app", "another", SetArgs.Builder.px(60_000));
        CompletableFuture<Result<Integer>> firstElsewhere = readLater(b, "key");
        Eventually.until(() -> redis.pttl("corral:numbers:{key}:lease:app") < 58_700);
        CompletableFuture<Result<Integer>> late = readLater(a, "key");
        CompletableFuture<Result<Integer>> lateElsewhere = readLater(b, "key");

        assertThatThrownBy(first::join).hasCauseInstanceOf(UnavailableException.class);
        assertThatThrownBy(firstElsewhere::join).hasCauseInstanceOf(UnavailableException.class);
        redis.del("corral:numbers:{key}:lease:app");

        assertThat(late.join().value()).isEqualTo(0);
        assertThat(lateElsewhere.join().value()).isEqualTo(0);
        hang.run();
    }
}
