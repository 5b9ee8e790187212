package corral.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.spring.CacheOperations;
import corral.cache.spring.Caches;
import corral.host.Hosts.Host;
import corral.host.Hosts.Things;
import corral.support.Eventually;
import corral.support.TcpProxy;
import io.lettuce.core.AclSetuserArgs;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Promises 29, 30 and 32: what a write waits for, and what a read gets once it has returned. */
class NoOldAnswerTest {

    /** A term is 850 ms. A write that takes nearly as long has waited one out. */
    private static final Duration MOST_OF_A_TERM = Duration.ofMillis(600);

    private static final int ROUNDS = 30;

    @RegisterExtension
    final Hosts hosts = new Hosts();

    private final TcpProxy link = hosts.proxy();
    private final Host a = hosts.start();
    private final Host b = hosts.start("spring.data.redis.port=" + link.port(), "corral.redis.timeout=500ms");

    enum Way {
        EVICT,
        PUT,
        CLEAR,
        ASYNC_EVICT,
        TYPED_EVICT
    }

    @BeforeEach
    void waitOutTheFirstTerm() {
        a.things().evict("nothing");
    }

    @ParameterizedTest
    @EnumSource
    void promise29AReadThatFollowsAWriteGetsTheNewValueOverASlowLink(Way way) {
        link.delay(Duration.ofMillis(10));

        assertThat(oldAnswers(way, ROUNDS)).isZero();
    }

    @Test
    void promise29ALostMessageOnlyDelaysTheWrite() {
        b.read("key", "old");
        link.loseMessages();

        a.things().evict("key");

        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void promise30AWriteWaitsForASilentInstanceOnceAndThatInstanceThenServesNothingOld() {
        b.read("key", "old");
        link.freeze();

        Duration first = timeOf(() -> a.things().evict("key"));
        Duration next = timeOf(() -> IntStream.range(0, 10).forEach(a.things()::evict));

        assertThat(first).isBetween(Duration.ofMillis(400), Duration.ofMillis(1500));
        assertThat(next).isLessThan(MOST_OF_A_TERM);
        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void promise30AClosedConnectionEndsNoTerm() {
        b.read("key", "old");
        link.cut();

        a.things().evict("key");

        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void promise30AnInstanceThatStoppedCleanlyDelaysNothing() {
        b.read("key", "old");

        b.context().close();

        assertThat(hosts.members()).hasSize(1);
        assertThat(timeOf(() -> a.things().evict("key"))).isLessThan(MOST_OF_A_TERM);
    }

    @Test
    void promise30AnInstanceThatHasStoppedKeepsNoCopy() {
        b.read("key", "old");
        b.bean(Caches.class).stop();

        a.things().evict("key");

        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void promise30AnInstanceThatStopsLetsItsWaitingWriteFinish() {
        b.read("key", "old");
        link.freeze();
        Things things = a.things();
        CompletableFuture<?> write = CompletableFuture.runAsync(() -> things.evict("key"));
        Eventually.until(() -> hosts.ask(redis -> redis.exists("corral:things:{key}:invalidated")) == 1);

        a.context().close();

        assertThat(write).succeedsWithin(Duration.ofSeconds(5));
        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void aBurstOfEvictionsDoesNotTimeOutInItsOwnQueue() {
        a.read(14_999, "old");

        List<CompletableFuture<String>> burst =
                IntStream.range(0, 15_000).mapToObj(b.things()::evictLater).toList();
        burst.forEach(CompletableFuture::join);

        assertThat(b.bean(CacheOperations.class).health("things").queuedChanges())
                .isZero();
        assertThat(a.read(14_999, "new")).isEqualTo("new");
    }

    @Test
    void promise30AnInterruptedWriterStillWaitsAndStaysInterrupted() {
        b.read("key", "old");
        link.freeze();

        Thread.currentThread().interrupt();
        a.things().evict("key");

        assertThat(Thread.interrupted()).isTrue();
        assertThat(b.read("key", "new")).isEqualTo("new");
    }

    @Test
    void promise30AsyncEvictionsThatWaitHoldNoThread() {
        b.read(0, "old");
        link.freeze();

        List<CompletableFuture<?>> evictions = IntStream.range(0, 300)
                .<CompletableFuture<?>>mapToObj(a.things()::evictLater)
                .toList();

        // They are all in the log, which the 64 threads for async calls could not have done by waiting in turn.
        Eventually.until(() -> hosts.ask(redis -> redis.xlen("corral:{corral}:log")) > 300);
        assertThat(timeOf(() -> evictions.forEach(CompletableFuture::join))).isLessThan(Duration.ofMillis(1500));
        assertThat(b.read(0, "new")).isEqualTo("new");
    }

    @Test
    void promise32AnInstanceThatHearsNothingAsksRedisAndIsNotWaitedFor() {
        link.loseMessages();
        Eventually.until(() -> hosts.members().size() == 1);

        assertThat(oldAnswers(Way.EVICT, ROUNDS)).isZero();
        assertThat(hosts.members()).hasSize(1);
        assertThat(b.read("key", "loaded again")).isEqualTo(ROUNDS);

        link.heal();
        Eventually.until(() -> hosts.members().size() == 2);
    }

    @Test
    void promise32AWriterThatHearsNoAcknowledgementFindsThemInRedis() {
        link.loseMessages();
        Eventually.until(() -> hosts.members().size() == 1);

        Duration took = timeOf(() -> {
            for (int round = 0; round < 10; round++) {
                a.read("key", round);
                b.things().evict("key");
                assertThat(a.read("key", "new")).isEqualTo("new");
                b.things().evict("key");
            }
        });

        // Waiting for the other's next renewal each time would take about 4 s.
        assertThat(took).isLessThan(Duration.ofSeconds(2));
    }

    @Test
    void promise32WhenRedisRefusesEveryChannelNoAnswerIsOld() {
        hosts.ask(redis -> redis.aclSetuser("default", AclSetuserArgs.Builder.resetChannels()));

        assertThat(oldAnswers(Way.EVICT, 10)).isZero();
    }

    private int oldAnswers(Way way, int rounds) {
        Cache<Integer> typedOnA = a.bean(Corral.class).cache("typed", Integer.class);
        Cache<Integer> typedOnB = b.bean(Corral.class).cache("typed", Integer.class);
        IntFunction<Object> readOnB =
                row -> way == Way.TYPED_EVICT ? typedOnB.get("key", key -> row) : b.read("key", row);
        assertThat(readOnB.apply(0)).isEqualTo(0);
        int old = 0;
        for (int row = 1; row <= rounds; row++) {
            switch (way) {
                case EVICT -> a.things().evict("key");
                case PUT -> a.things().put("key", row);
                case CLEAR -> a.things().clear();
                case ASYNC_EVICT -> a.things().evictLater("key").join();
                case TYPED_EVICT -> assertThat(typedOnA.evict("key")).isTrue();
            }
            old += readOnB.apply(row).equals(row) ? 0 : 1;
        }
        return old;
    }

    private static Duration timeOf(Runnable work) {
        Stopwatch clock = Stopwatch.createStarted();
        work.run();
        return clock.elapsed();
    }
}
