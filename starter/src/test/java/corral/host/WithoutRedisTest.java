package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import corral.cache.Scheduler;
import corral.cache.spring.CacheOperations;
import corral.host.Hosts.Host;
import corral.support.Eventually;
import corral.support.TcpProxy;
import corral.support.TestScheduler;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.CacheErrorHandler;

/** Promises 31 and 33: an instance cannot reach Redis. */
class WithoutRedisTest {

    @RegisterExtension
    final Hosts hosts = new Hosts();

    private final TcpProxy link = hosts.proxy();
    private final TestScheduler clock = new TestScheduler(Duration.ZERO);

    @Test
    void promise31AValueIsServedForASecondAfterItWasKnownToBeCurrent() {
        Host host = start();
        host.read("key", "first");
        cutOff(host);

        assertThat(host.read("key", "second")).isEqualTo("first");
        clock.advance(Duration.ofSeconds(1));
        assertThat(host.read("key", "second")).isEqualTo("second");
        clock.advance(Duration.ofMillis(500));
        assertThat(host.read("key", "third")).isEqualTo("second");
        clock.advance(Duration.ofMillis(500));
        assertThat(host.read("key", "third")).isEqualTo("third");
    }

    @Test
    void promise31ZeroServesNothingFromMemoryAndAnHourServesOn() {
        Host strict = start("corral.defaults.ttl-without-redis=0s");
        Host lenient = start("corral.caches.things.ttl-without-redis=1h");
        List.of(strict, lenient).forEach(host -> host.read("key", "first"));
        cutOff(strict);
        cutOff(lenient);

        clock.advance(Duration.ofMillis(1));
        assertThat(strict.read("key", "second")).isEqualTo("second");
        clock.advance(Duration.ofMinutes(5));
        assertThat(lenient.read("key", "second")).isEqualTo("first");
    }

    @Test
    void promise31AHotKeyIsLoadedEarlyByOneCallerWhileTheOthersAreServed() {
        Host host = start();
        host.read("key", "first");
        cutOff(host);
        clock.advance(Duration.ofMillis(700));
        CompletableFuture<String> row = new CompletableFuture<>();

        CompletableFuture<Object> refresher = holdLoad(host, row);

        assertThat(host.read("key", "a second load")).isEqualTo("first");
        row.complete("second");
        assertThat(refresher.join()).isEqualTo("second");
    }

    @Test
    void promise31CallersShareLoadsButNotOneThatBeganTooLongBeforeThem() {
        Host host = start();
        cutOff(host);
        CompletableFuture<String> row = new CompletableFuture<>();
        CompletableFuture<Object> early = holdLoad(host, row);
        clock.advance(Duration.ofSeconds(2));
        AtomicInteger loads = new AtomicInteger();

        List<CompletableFuture<Object>> late = IntStream.range(0, 8)
                .mapToObj(i -> inBackground(() -> host.things().read("key", () -> "load " + loads.incrementAndGet())))
                .toList();
        Eventually.until(() -> clock.waitingRequests() == 8);
        row.complete("two seconds old");

        assertThat(early.join()).isEqualTo("two seconds old");
        assertThat(late).allSatisfy(call -> assertThat(call.join()).isEqualTo("load 1"));
    }

    @Test
    void promise31WhenRedisIsBackCopiesThatNothingInvalidatedAreGoodAgain() {
        Host host = start();
        Host other = hosts.start();
        host.read("kept", "old");
        host.read("evicted", "old");
        cutOff(host);
        clock.advance(Duration.ofSeconds(30));
        other.things().evict("evicted");
        // So that only its own copy can give the old value.
        hosts.ask(redis -> redis.del(redis.keys("*{kept}*").toArray(String[]::new)));

        link.heal();
        Eventually.until(() -> hosts.members().size() == 2 && isWell(host));

        assertThat(host.read("kept", "loaded again")).isEqualTo("old");
        assertThat(host.read("evicted", "new")).isEqualTo("new");
    }

    @Test
    void promise31AnInstanceThatWasAwayWhileRedisLostItsLogKeepsNoCopy() {
        Host host = start();
        Host other = hosts.start();
        host.read("key", "old");
        cutOff(host);
        clock.advance(Duration.ofSeconds(30));
        other.things().evict("key");
        hosts.ask(RedisCommands::flushall);

        link.heal();
        Eventually.until(() -> isWell(host));

        assertThat(host.read("key", "new")).isEqualTo("new");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aHostThatNamesNoRedisAndFindsNoneKeepsItsFullTtl(CapturedOutput log) {
        assumeTrue(isFree(6379), "something listens at the default address");
        List<String> heard = new CopyOnWriteArrayList<>();
        Host host = hosts.start(Hosts.application(), beans -> {
            beans.registerBean(Scheduler.class, () -> clock);
            beans.registerBean(CachingConfigurer.class, () -> handling(heard::add));
        });
        host.read("key", "first");

        clock.advance(Duration.ofMinutes(5));

        assertThat(host.read("key", "second")).isEqualTo("first");
        host.things().evict("key");
        assertThat(host.read("key", "second")).isEqualTo("second");
        assertThat(heard).isEmpty();
        assertThat(log).containsOnlyOnce("Corral takes this for the only instance");
    }

    @Test
    void promise33TheHostsErrorHandlerHearsOfEachWriteThatRedisDidNotRecord() {
        List<String> heard = new CopyOnWriteArrayList<>();
        Host host = startWithHandler(heard::add);
        host.things().evict("recorded");
        cutOff(host);

        host.things().evict("a");
        host.things().put("b", "value");
        host.things().evictLater("c").join();
        host.cache().evict("d");
        host.things().clear();

        assertThat(heard)
                .containsExactly(
                        "evict things a", "put things b value", "evict things c", "evict things d", "clear things");
    }

    @Test
    void promise33AHandlerThatThrowsFailsTheCallAndTheEvictionStillHolds() {
        RuntimeException thrown = new IllegalStateException("The host's own");
        List<String> heard = new CopyOnWriteArrayList<>();
        Host host = startWithHandler(what -> {
            heard.add(what);
            throw thrown;
        });
        host.read("key", "old");
        cutOff(host);

        assertThatThrownBy(() -> host.things().evict("key")).isSameAs(thrown);
        assertThatThrownBy(() -> host.things().evictLater("key").join()).cause().isSameAs(thrown);

        assertThat(heard).containsExactly("evict things key", "evict things key");
        assertThat(host.read("key", "new")).isEqualTo("new");
    }

    private Host start(String... settings) {
        return hosts.start(
                beans -> beans.registerBean(Scheduler.class, () -> clock),
                Stream.concat(Stream.of("spring.data.redis.port=" + link.port()), Stream.of(settings))
                        .toArray(String[]::new));
    }

    private Host startWithHandler(Consumer<String> hear) {
        return hosts.start(
                beans -> beans.registerBean(CachingConfigurer.class, () -> handling(hear)),
                "spring.data.redis.port=" + link.port());
    }

    private void cutOff(Host host) {
        host.cache();
        link.cut();
        Eventually.until(() -> !isWell(host));
    }

    private static boolean isWell(Host host) {
        return !host.bean(CacheOperations.class).health("things").degraded();
    }

    /** Starts a call, and returns once its method is waiting for this row. */
    private static CompletableFuture<Object> holdLoad(Host host, CompletableFuture<String> row) {
        CountDownLatch running = new CountDownLatch(1);
        CompletableFuture<Object> call = inBackground(() -> host.things().read("key", () -> {
            running.countDown();
            return row.join();
        }));
        Eventually.until(() -> running.getCount() == 0);
        return call;
    }

    private static CompletableFuture<Object> inBackground(Supplier<Object> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }

    private static boolean isFree(int port) {
        try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException taken) {
            return false;
        }
    }

    private static CachingConfigurer handling(Consumer<String> hear) {
        return new CachingConfigurer() {
            @Override
            public CacheErrorHandler errorHandler() {
                return new CacheErrorHandler() {
                    @Override
                    public void handleCacheGetError(RuntimeException failure, Cache cache, Object key) {
                        hear.accept("get");
                    }

                    @Override
                    public void handleCachePutError(RuntimeException failure, Cache cache, Object key, Object value) {
                        hear.accept("put %s %s %s".formatted(cache.getName(), key, value));
                    }

                    @Override
                    public void handleCacheEvictError(RuntimeException failure, Cache cache, Object key) {
                        hear.accept("evict %s %s".formatted(cache.getName(), key));
                    }

                    @Override
                    public void handleCacheClearError(RuntimeException failure, Cache cache) {
                        hear.accept("clear " + cache.getName());
                    }
                };
            }
        };
    }
}
