package corral.size;

import static corral.size.Host.inParallel;
import static corral.size.Host.liveMegabytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import corral.cache.redis.RedisConnection;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.springframework.cache.Cache;

/** Sizes at which a service could get into trouble. Each asserts, and returns what it measured. */
enum Strain {

    /** S1. */
    MANY_FULL_CACHES {
        @Override
        String apply(Host host) {
            long before = liveMegabytes();
            inParallel(
                    TIMES * 30 * 2000,
                    key -> host.cache(key / 2000).get(key, () -> new ArrayList<>(products(key, 100))));
            long grown = liveMegabytes() - before;
            assertThat(grown).isLessThan(MEMORY + 20);
            return "the heap grew by %d MB".formatted(grown);
        }
    },

    /** S4. */
    MANY_CACHES_AND_A_FROZEN_REDIS {
        @Override
        String apply(Host host) {
            IntStream.range(0, TIMES * 1000).forEach(cache -> host.cache(cache).get("key", () -> cache));
            var threads = ManagementFactory.getThreadMXBean();
            int before = threads.getThreadCount();
            threads.resetPeakThreadCount();
            host.redis().freeze();
            Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(3));
            host.redis().heal();
            Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(2));
            assertThat(threads.getPeakThreadCount()).isLessThan(before + 10);
            assertThat(host.cache(999).get("key", () -> -1)).isEqualTo(999);
            return "%d threads became %d, with %d MB live and a scrape of %d KB"
                    .formatted(
                            before,
                            threads.getPeakThreadCount(),
                            liveMegabytes(),
                            host.meters().scrape().length() >> 10);
        }
    },

    /** S5. */
    MANY_CACHES_AND_PROMETHEUS {
        @Override
        String apply(Host host) {
            long before = host.meters()
                    .scrape()
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .count();
            // Some of these wait for another's load.
            inParallel(TIMES * 60 * 8, call -> host.cache(call / 8).get("key", () -> products(call, 100)));
            String scrape = host.meters().scrape();
            double each = (scrape.lines().filter(line -> !line.startsWith("#")).count() - before) / (TIMES * 60.0);
            assertThat(each).isBetween(20.0, 25.0);
            return "%.1f series for each, and a scrape of %d KB".formatted(each, scrape.length() >> 10);
        }
    },

    /** S6. They do not all fit in memory, so they are fetched again and again. */
    LARGE_VALUES {
        @Override
        String apply(Host host) {
            Cache large = host.cache("large");
            IntStream.range(0, 40)
                    .forEach(key -> large.put(key, Character.toString('0' + key).repeat(7 << 20)));
            CompletableFuture<Void> reading = CompletableFuture.runAsync(() -> inParallel(
                    800,
                    read -> assertThat(large.get(read * 7 % 40, () -> "loaded").length())
                            .isEqualTo(7 << 20)));
            var health = host.context().getBean(RedisConnection.class).health();
            List<Long> micros = new ArrayList<>();
            while (!reading.isDone()) {
                long start = System.nanoTime();
                host.cache("small").get(micros.size(), () -> "small");
                micros.add((System.nanoTime() - start) / 1000);
                assertThat(health.state().isDegraded()).isFalse();
            }
            reading.join();
            micros.sort(null);
            return "of %d small misses the median took %d µs, and the slowest %d"
                    .formatted(micros.size(), micros.get(micros.size() / 2), micros.get(micros.size() - 1));
        }
    },

    /** S7. The first is held in memory. The second is over max-value-size, and is counted and logged for that. */
    LONG_LISTS {
        @Override
        String apply(Host host) {
            AtomicInteger loads = new AtomicInteger();
            IntFunction<List<Product>> read = size -> host.cache("lists").get(size, () -> {
                loads.incrementAndGet();
                return products(0, size);
            });
            assertThat(read.apply(45_000).size()).isEqualTo(45_000);
            assertThat(read.apply(45_000) == read.apply(45_000)).isTrue();
            assertThat(read.apply(450_000).size()).isEqualTo(450_000);
            assertThat(read.apply(45_000) == read.apply(45_000)).isTrue();
            assertThat(loads).hasValue(2);
            assertThat(host.meters()
                            .get("corral.cache.uncached")
                            .tag("reason", "size")
                            .functionCounter()
                            .count())
                    .isEqualTo(1);
            return "%d MB live".formatted(liveMegabytes());
        }
    },

    /** S8. */
    LONG_WIDE_KEYS {
        @Override
        String apply(Host host) {
            return fill(host, 80_000, key -> "鍵".repeat(1000) + key, key -> key);
        }
    },

    IMMUTABLE_VALUES {
        @Override
        String apply(Host host) {
            return fill(host, 80_000, key -> "key " + key, key -> products(key, 10));
        }
    },

    OBJECTS_AS_KEYS {
        @Override
        String apply(Host host) {
            return fill(host, 150_000, key -> products(key, 1).get(0), key -> key);
        }
    };

    record Product(long id, String name, BigDecimal price, Instant changed) {}

    /** Multiplies the numbers of caches. With {@code -Dtimes=10} they take minutes. */
    static final int TIMES = Integer.getInteger("times", 1);

    /** What corral.memory is by default, in megabytes. */
    private static final long MEMORY = (Runtime.getRuntime().maxMemory() >> 20) / 5;

    abstract String apply(Host host);

    /** One cache is to use all of corral.memory, and no more. */
    private static String fill(Host host, int keys, IntFunction<Object> keyOf, IntFunction<Object> valueOf) {
        host.cache("full").get("first", () -> products(0, 1));
        long before = liveMegabytes();
        inParallel(keys, key -> {
            for (int read = 0; read < 2; read++) {
                host.cache("full").get(keyOf.apply(key), () -> valueOf.apply(key));
            }
        });
        long grown = liveMegabytes() - before;
        assertThat(grown).isBetween(MEMORY * 75 / 100, MEMORY * 110 / 100);
        return "the heap grew by %d MB, of %d".formatted(grown, MEMORY);
    }

    private static List<Product> products(int first, int count) {
        return IntStream.range(first, first + count)
                .mapToObj(id ->
                        new Product(id, "product " + id, BigDecimal.valueOf(id, 2), Instant.ofEpochSecond(id + 1)))
                .toList();
    }
}
