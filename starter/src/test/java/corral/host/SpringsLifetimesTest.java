package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.host.Hosts.Host;
import corral.support.Eventually;
import corral.support.TestScheduler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.metrics.CacheMetricsAutoConfiguration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;

/** What a host has set up for Spring's Redis cache about TTLs, time to idle, patterns and tenants. */
class SpringsLifetimesTest {

    @ImportAutoConfiguration(CacheMetricsAutoConfiguration.class)
    static class WithBootsMeters {}

    private static final ThreadLocal<String> tenant = new ThreadLocal<>();

    @RegisterExtension
    final Hosts hosts = new Hosts();

    private final TestScheduler clock = hosts.closing(new TestScheduler(Duration.ZERO));

    @AfterEach
    void forgetTenant() {
        tenant.remove();
    }

    @Test
    void eachValueGetsTheTtlThatTheFunctionGivesIt() {
        Host a = start(RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl((key, value) -> Duration.ofSeconds((Integer) key)));

        for (int seconds : List.of(2, 300, 3600)) {
            a.read(seconds, "first");
            a.things().put(seconds + 1, "put");

            assertThat(a.read(seconds, "second")).isEqualTo("first");
            assertThat(millisLeft(seconds)).isBetween(seconds * 900L - 1000, seconds * 1000L);
            assertThat(millisLeft(seconds + 1)).isBetween(seconds * 900L - 100, seconds * 1000L + 1000);
        }
        clock.advance(Duration.ofMillis(2100));
        hosts.ask(redis -> redis.del(entryOf(2)));
        assertThat(a.read(2, "third")).isEqualTo("third");
        assertThat(a.read(300, "third")).isEqualTo("first");
    }

    @Test
    void aValueThatSpringWouldKeepForEverGetsTheCachesTtl() {
        Host a = start(RedisCacheConfiguration.defaultCacheConfig().entryTtl((key, value) -> Duration.ZERO));

        a.read(1, "first");

        assertThat(millisLeft(1)).isBetween(530_000L, 600_000L);
    }

    @Test
    void anEntryThatExpiresWhenIdleStaysWhileAnyInstanceReadsIt() throws InterruptedException {
        var idle = RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(Duration.ofSeconds(1))
                .enableTimeToIdle();
        Consumer<GenericApplicationContext> beans =
                context -> context.registerBean(RedisCacheConfiguration.class, () -> idle);
        Host a = hosts.start(beans);
        Host b = hosts.start(beans);
        a.things().evict("to wait out the first term");
        a.things().put(1, "put");
        assertThat(b.read(1, "loaded")).isEqualTo("put");

        for (int read = 0; read < 8; read++) {
            Thread.sleep(250);
            assertThat(read % 2 == 0 ? a.read(1, "loaded") : a.cache().get(1, String.class))
                    .isEqualTo("put");
        }
        assertThat(b.read(1, "loaded"))
                .as("B's own copy has been idle, but the entry has not")
                .isEqualTo("put");

        Eventually.until(() -> millisLeft(1) < 0);
        assertThat(a.cache().get(1)).isNull();
        assertThat(b.read(1, "loaded")).isEqualTo("loaded");
    }

    @Test
    void readsOfAnEntryThatExpiresWhenIdleComeFromMemory() {
        Host a = start(RedisCacheConfiguration.defaultCacheConfig()
                .entryTtl(Duration.ofMinutes(30))
                .enableTimeToIdle());
        a.read(1, "first");
        long before = hosts.calls("pexpire");

        IntStream.range(0, 1000).forEach(read -> assertThat(a.read(1, "second")).isEqualTo("first"));

        Eventually.until(() -> hosts.calls("pexpire") > before);
        assertThat(hosts.calls("pexpire") - before).isLessThan(50);
    }

    @Test
    void readsDoNotKeepANullPastItsNegativeTtl() {
        Host a = start(
                RedisCacheConfiguration.defaultCacheConfig()
                        .entryTtl(Duration.ofMinutes(30))
                        .enableTimeToIdle(),
                "corral.defaults.negative-ttl=10s");
        a.read(1, null);
        assertThat(a.read(1, "there")).isNull();

        assertThat(millisLeft(1)).isLessThanOrEqualTo(10_000);
        clock.advance(Duration.ofSeconds(11));
        hosts.ask(redis -> redis.del(entryOf(1)));
        assertThat(a.read(1, "there")).isEqualTo("there");
    }

    @ParameterizedTest
    @ValueSource(strings = {"eu:*", "eu:?", "eu:[12]", "eu:*:x"})
    void aPatternEvictsTheKeysThatBeginAsItDoes(String pattern) {
        Host a = hosts.start();
        Host b = hosts.start();
        String tooLong = "eu:" + "x".repeat(2000);
        List<String> keys = List.of("eu:1", "eu:2", tooLong, "us:1", "eu");
        keys.forEach(key -> b.read(key, "old"));

        if (a.cache() instanceof RedisCache redis) {
            redis.clear(pattern);
        }

        assertThat(keys).map(key -> b.read(key, "new")).containsExactly("new", "new", "new", "old", "old");
    }

    @Test
    void aPatternWithoutAWildcardEvictsOneKey() {
        Host a = hosts.start();
        List.of("eu:1", "eu:10").forEach(key -> a.read(key, "old"));

        ((RedisCache) a.cache()).clear("eu:1");

        assertThat(List.of("eu:1", "eu:10")).map(key -> a.read(key, "new")).containsExactly("new", "old");
    }

    @Test
    void aTenantThatEvictsAllEntriesLeavesTheOthersTheirs() {
        var perTenant =
                RedisCacheConfiguration.defaultCacheConfig().computePrefixWith(name -> tenant.get() + ":" + name + ":");
        Consumer<GenericApplicationContext> beans =
                context -> context.registerBean(RedisCacheConfiguration.class, () -> perTenant);
        Host a = hosts.start(beans);
        Host b = hosts.start(beans);
        List.of("acme", "zeta").forEach(name -> readAs(name, b, "old"));

        tenant.set("acme");
        a.things().clear();

        Eventually.until(
                () -> hosts.ask(redis -> redis.keys("*{acme:things:1}*")).isEmpty());
        assertThat(readAs("acme", b, "new")).isEqualTo("new");
        assertThat(readAs("zeta", b, "new")).isEqualTo("old");
        assertThat(readAs("zeta", hosts.start(beans), "new")).isEqualTo("old");
    }

    @Test
    void theNativeCacheGivesStatisticsAndRefusesAWriteThatWouldDoNothing() {
        Host a = hosts.start();
        a.read(1, "first");
        a.read(1, "second");
        a.read(1, "third");
        RedisCache cache = (RedisCache) a.cache();

        assertThat(cache.getStatistics().getHits()).isEqualTo(2);
        assertThat(cache.getStatistics().getMisses()).isEqualTo(1);
        cache.clearStatistics();
        a.read(1, "fourth");
        assertThat(cache.getStatistics().getGets()).isEqualTo(1);
        assertThatThrownBy(() -> cache.getNativeCache().clear("things", new byte[] {'*'}))
                .hasMessageContaining("Call the Cache's own methods");
    }

    @Test
    void springBootAddsNoSecondSetOfMetersForARedisCache() {
        Host a = hosts.start(
                Hosts.application(WithBootsMeters.class)
                        .properties("spring.data.redis.port=" + hosts.redis().port()),
                context -> context.registerBean(SimpleMeterRegistry.class, () -> new SimpleMeterRegistry()),
                "spring.cache.cache-names=things");

        assertThat(a.context().containsBean("cacheMetricsRegistrar")).isTrue();
        assertThat(a.bean(SimpleMeterRegistry.class).find("cache.gets").meters())
                .map(meter -> meter.getId().getTag("result"))
                .containsExactlyInAnyOrder("hit", "miss");
    }

    private Host start(RedisCacheConfiguration configuration, String... settings) {
        return hosts.start(
                context -> {
                    context.registerBean(RedisCacheConfiguration.class, () -> configuration);
                    context.registerBean(corral.cache.Scheduler.class, () -> clock);
                },
                settings);
    }

    private static Object readAs(String name, Host host, String ifItRuns) {
        tenant.set(name);
        return host.read(1, ifItRuns);
    }

    private long millisLeft(int key) {
        return hosts.ask(redis -> redis.pttl(entryOf(key)));
    }

    private static String entryOf(int key) {
        return "corral:things:{" + key + "}:v1:shop#Integer";
    }
}
