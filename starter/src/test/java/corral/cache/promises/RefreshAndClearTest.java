package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Result;
import corral.cache.internal.Membership;
import io.lettuce.core.Range;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RefreshAndClearTest extends NodesTest {

    private final Node a = start();
    private final Node b = start();

    @Test
    void promise18MarksCoalesceNobodyWaitsAndALoadStartsAfterTheLast() {
        warm(List.of("key"));
        source.closeGate();

        for (int i = 0; i < 10; i++) {
            source.write("key");
            assertThat(a.cache.refresh("key")).isTrue();
            for (Node node : nodes) {
                assertThat(read(node, "key"))
                        .extracting(Result::value, Result::waited)
                        .containsExactly(0, false);
            }
            source.awaitStarted(2);
        }
        assertThat(source.started()).isEqualTo(2);
        source.openGate();

        nodes.forEach(node -> awaitValue(node, "key", 10));
        settle();
        assertThat(source.started()).isEqualTo(3);
    }

    @Test
    void promise18MarkingAllLoadsOnlyWhatIsReadAndLeavesAPermitForMisses() {
        List<String> keys = keys(30);
        warm(keys);
        keys.forEach(source::write);
        List<String> inUse = keys.subList(0, 20);
        Runnable gate = source.closeGate();

        a.cache.refreshAll();
        assertThat(source.started()).isEqualTo(30);
        inUse.forEach(key -> assertThat(read(a, key).waited()).isFalse());
        source.awaitStarted(33);
        source.letNewLoadsPass();
        assertThat(read(a, "cold").value()).isEqualTo(0);
        gate.run();

        nodes.forEach(node -> inUse.forEach(key -> awaitValue(node, key, 1)));
        settle();
        assertThat(source.started()).isEqualTo(30 + 1 + 20);
        assertThat(a.vitals().counts().limiterRefusals.sum()).isZero();
    }

    @Test
    void promise19ClearIsOneWriteThatTouchesNoEntryAndReachesNearCaches() {
        List<String> keys = keys(20);
        warm(keys);
        keys.forEach(source::write);
        nodes.forEach(node -> node.clock().stopSweeping());
        redis.configResetstat();

        assertThat(a.cache.clear()).isTrue();

        assertThat(info("commandstats", "cmdstat_scan:calls=")).isZero();
        assertThat(redis.keys("corral:numbers:*:v1:*")).hasSize(20);
        assertThat(redis.xrevrange("corral:{corral}:log", Range.unbounded()))
                .filteredOn(change -> change.getBody().get("m").startsWith(":numbers"))
                .hasSize(1);
        keys.subList(0, 10).forEach(key -> assertThat(read(a, key).value()).isEqualTo(1));
        keys.forEach(key -> assertThat(read(b, key).value()).isEqualTo(1));
    }

    @Test
    void promise19ClearReachesALoadInFlightAndAnInstanceThatStartsLater() {
        Runnable gate = source.closeGate();
        CompletableFuture<Result<Integer>> before = readLater(b, "key");
        source.awaitStarted(1);
        source.letNewLoadsPass();

        source.write("key");
        a.cache.clear();
        b.clock().sweepOnce();
        gate.run();

        assertThat(before.join().freshFor()).isZero();
        assertThat(read(start(), "key").value()).isEqualTo(1);
        assertThat(read(a, "key").value()).isEqualTo(1);
        assertThat(read(b, "key").value()).isEqualTo(1);
    }

    @Test
    void promise19AClearWhoseMessageIsLostIsFoundByTheFirstReadAfterTheTerm() {
        warm(List.of("key"));
        b.clock().stopSweeping();
        b.redis.loseMessages();
        source.write("key");

        a.cache.clear();
        // The clear has waited out a term, and this instance's clock has stood still meanwhile.
        b.clock().advance(Membership.TERM);

        assertThat(read(b, "key").value()).isEqualTo(1);
    }

    @Test
    void aPutReplacesTheValueEverywhereAndBeatsALoadThatBeganBeforeIt() {
        source.closeGate();
        CompletableFuture<Result<Integer>> before = readLater(b, "key");
        source.awaitStarted(1);

        assertThat(a.cache.put("key", 7)).isTrue();
        source.openGate();
        before.join();

        assertThat(read(a, "key").value()).isEqualTo(7);
        assertThat(read(b, "key").value()).isEqualTo(7);
        assertThat(read(start(), "key").value()).isEqualTo(7);
        assertThat(source.started()).isEqualTo(1);
    }
}
