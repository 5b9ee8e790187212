package corral.cache.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Result;
import corral.support.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BusyWriterTest extends NodesTest {

    @Test
    void promise17InvalidationsDuringALoadAreAllServedByTheNextOne() {
        List<Node> fleet = List.of(start(), start(), start());
        Runnable first = source.closeGate();
        CompletableFuture<Result<Integer>> early = readLater(fleet.get(0), "hot");
        source.awaitStarted(1);
        source.letNewLoadsPass();

        List<CompletableFuture<Result<Integer>>> later = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            Node node = fleet.get(i % 3);
            source.write("hot");
            node.cache.evict("hot");
            later.add(readLater(node, "hot"));
            awaitWaiters(i + 2);
        }
        assertThat(source.started()).isEqualTo(1);
        first.run();

        assertThat(early.join().value()).isEqualTo(0);
        assertThat(early.join().freshFor()).as("nobody may cache it").isZero();
        assertThat(later).allSatisfy(read -> assertThat(read.join().value()).isEqualTo(12));
        assertThat(source.started()).isEqualTo(2);
    }

    @Test
    void promise17ARequestIsServedAlthoughEveryLoadIsInvalidatedBeforeItLands() {
        Node a = start();
        Node b = start();
        Runnable gate = source.closeGate();
        CompletableFuture<Result<Integer>> leader = readLater(a, "hot");
        source.awaitStarted(1);
        CompletableFuture<Result<Integer>> elsewhere = readLater(b, "hot");
        Eventually.until(() -> b.clock().waits() >= 2);

        source.write("hot");
        a.cache.evict("hot");
        source.closeGate();
        gate.run();

        assertThat(leader.join().value()).isEqualTo(0);
        assertThat(elsewhere.join().value()).isEqualTo(0);
        assertThat(source.started()).isEqualTo(1);
    }

    /** Three instances, 300 reads a second, a 300 ms query, and an invalidation every 100 ms. */
    @Test
    void promise17AHotKeyThatIsInvalidatedTenTimesASecondHasOneLoadAtATime() throws InterruptedException {
        record Answer(int known, int served, int loadsWaitedFor) {}
        List<Node> fleet = List.of(startOnRealClock(), startOnRealClock(), startOnRealClock());
        fleet.forEach(node -> read(node, "other"));
        source.take(Duration.ofMillis(300));
        List<AtomicInteger> known = List.of(new AtomicInteger(), new AtomicInteger(), new AtomicInteger());
        List<CompletableFuture<Answer>> answers = new ArrayList<>();

        long began = System.nanoTime();
        for (int tick = 0; tick < 400; tick++) {
            if (tick % 10 == 0) {
                int version = source.write("hot");
                fleet.get(tick % 3).cache.evict("hot");
                known.get(tick % 3).set(version);
            }
            for (int i = 0; i < 3; i++) {
                Node node = fleet.get(i);
                AtomicInteger knownHere = known.get(i);
                answers.add(CompletableFuture.supplyAsync(
                        () -> {
                            int knownOnArrival = knownHere.get();
                            int loadsBefore = source.finished();
                            int served = read(node, "hot").value();
                            return new Answer(knownOnArrival, served, source.finished() - loadsBefore);
                        },
                        callers));
            }
            Thread.sleep(10);
        }

        for (CompletableFuture<Answer> answer : answers) {
            assertThat(answer.join().served())
                    .isGreaterThanOrEqualTo(answer.join().known());
            assertThat(answer.join().loadsWaitedFor()).isLessThanOrEqualTo(2);
        }
        // The promise allows 40 queries in 10 s.
        long allowed = Duration.ofNanos(System.nanoTime() - began).dividedBy(Duration.ofMillis(250));
        assertThat(source.started() - 1L).isBetween(5L, allowed);
    }
}
