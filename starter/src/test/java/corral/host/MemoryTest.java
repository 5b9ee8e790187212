package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.internal.Vitals;
import corral.host.Hosts.Host;
import corral.support.Engines;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** S1 and S7: the near caches share corral.memory. Each value here takes 10 KB, so about 200 fit. */
@ExtendWith(OutputCaptureExtension.class)
class MemoryTest {

    private static final long MEMORY = 2 << 20;

    @RegisterExtension
    final Hosts hosts = new Hosts();

    @Test
    void allCachesTogetherStayWithinTheMemory() {
        Host host = hosts.start("corral.memory=2MB", "corral.defaults.near-cache-size=1MB");
        List<Cache> caches = IntStream.range(0, 10)
                .mapToObj(number -> cache(host, "cache" + number))
                .toList();

        caches.forEach(cache -> read(cache, 0, 50));

        assertThat(caches.stream().mapToLong(cache -> vitals(cache).nearBytes()).sum())
                .isBetween(MEMORY - 11_000, MEMORY);
    }

    @Test
    void aBusyCacheTakesWhatAnIdleOneHeld() {
        Host host = hosts.start("corral.memory=2MB");
        Cache idle = cache(host, "idle");
        Cache busy = cache(host, "busy");
        IntStream.range(0, 5).forEach(round -> read(idle, 0, 150));

        IntStream.range(0, 20).forEach(round -> read(busy, 0, 190));

        assertThat(vitals(busy).nearKeys()).isEqualTo(190);
        assertThat(vitals(idle).nearKeys()).isLessThan(20);
    }

    @Test
    void aScanOfNewKeysLeavesTheHotOnesInMemory() {
        Host host = hosts.start("corral.memory=2MB");
        Cache hot = cache(host, "hot");
        Cache scanned = cache(host, "scanned");

        for (int page = 0; page < 12; page++) {
            read(hot, 0, 50);
            read(scanned, page * 50, 50);
        }

        assertThat(vitals(scanned).counts().evictions.sum()).isGreaterThan(400);
        assertThat(vitals(hot).counts().evictions.sum()).isZero();
    }

    @Test
    void aCacheAtItsOwnLimitDropsOnlyItsOwnKeys() {
        Host host = hosts.start("corral.memory=2MB", "corral.caches.capped.near-cache-size=1MB");
        Cache other = cache(host, "other");
        Cache capped = cache(host, "capped");
        read(other, 0, 50);

        read(capped, 0, 300);

        assertThat(vitals(capped).nearBytes()).isBetween(MEMORY / 2 - 11_000, MEMORY / 2);
        assertThat(vitals(other).nearKeys()).isEqualTo(50);
    }

    @Test
    void aValueThatCannotFitComesFromRedisAndTheLogSaysWhy(CapturedOutput log) {
        Host host = hosts.start("corral.memory=2MB");
        read(host.cache(), 0, 50);
        String large = "x".repeat(3 << 20);

        host.read("large", large);

        assertThat(host.read("large", "loaded again").equals(large)).isTrue();
        assertThat(host.read("large", "loaded again").equals(large)).isTrue();
        assertThat(vitals(host.cache()).nearKeys()).isEqualTo(50);
        assertThat(log)
                .containsOnlyOnce("Cache 'things' has a value that takes 314")
                .contains("Raise corral.memory");
    }

    /** Nothing would tell a dropped key of an eviction, so its alias must go with it. */
    @ParameterizedTest
    @ValueSource(strings = {"for room", "as one variant too many"})
    void aKeyThatWasDroppedIsNotFoundByItsAlias(String why) {
        record Printed(int number) {
            @Override
            public String toString() {
                return "alike";
            }
        }
        Host host = hosts.start();
        IntStream.range(0, 3).forEach(read -> host.read(new Printed(0), "old"));

        if (why.equals("for room")) {
            Engines.dropEveryKey(Engines.of(host.cache()));
        } else {
            IntStream.range(1, 20).forEach(number -> host.read(new Printed(number), "other"));
        }
        host.things().evict("alike");

        assertThat(host.read(new Printed(0), "new")).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"100KB", "100GB", "plenty"})
    void aSizeThatCannotWorkStopsStartUp(String size) {
        assertThatThrownBy(() -> hosts.start("corral.memory=" + size))
                .rootCause()
                .hasMessageContainingAll("corral.memory", size, "a size");
    }

    private static Cache cache(Host host, String name) {
        return host.bean(CacheManager.class).getCache(name);
    }

    private static Vitals vitals(Cache cache) {
        return Engines.of(cache).vitals();
    }

    private static void read(Cache cache, int firstKey, int keys) {
        IntStream.range(firstKey, firstKey + keys).forEach(key -> cache.get("key " + key, () -> new byte[10_000]));
    }
}
