package corral.benchmark.shop;

import static com.google.common.base.Preconditions.checkState;

import corral.cache.Cache;
import corral.cache.Corral;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;

/** Fills a cache of Corral's on a new instance, and times what changes it. Times are in microseconds. */
final class Writes {
    private static final int MOST_CALLS = 500;

    private final Map<String, Double> figures = new HashMap<>();
    private final int keys;

    private Writes(int keys) {
        this.keys = keys;
    }

    static Map<String, Double> measure(ApplicationContext shop, int keys, int valueBytes) {
        Writes writes = new Writes(keys);
        byte[] value = new byte[valueBytes];
        ThreadLocalRandom.current().nextBytes(value);
        try (ConfigurableApplicationContext instance = Shop.another(shop)) {
            Cache<byte[]> cache = cacheOf(instance);
            checkState(cache.put("0", value), "Redis did not record a put");
            long emptyHeap = liveHeap();
            Clients.callForEach(keys, key -> {
                // A put that times out under this load is tried again, so that Redis has every key.
                for (int attempt = 1; !cache.put(Integer.toString(key), value); attempt++) {
                    checkState(attempt < 100, "Redis does not record puts");
                }
            });
            writes.figures.put("heap", (liveHeap() - emptyHeap) / 1048576.0);
            writes.figures.put("limit", Runtime.getRuntime().maxMemory() / 5.0 / 1048576.0);
            writes.startUp(shop);
            writes.time("put", Math.min(keys, MOST_CALLS), key -> cache.put(key, value));
            writes.time("evict", Math.min(keys / 2, MOST_CALLS), cache::evict);
            // Only the first finds the cache full.
            writes.time("clear", 1, key -> cache.clear());
        }
        return writes.figures;
    }

    /** From opening the cache on a further instance to its first answer, which must come from Redis. */
    private void startUp(ApplicationContext shop) {
        try (ConfigurableApplicationContext instance = Shop.another(shop)) {
            time("start", 1, key -> cacheOf(instance).get(key, missing -> null) != null);
        }
    }

    /** The median time of calls on keys from the whole range. */
    private void time(String name, int calls, Predicate<String> call) {
        long[] nanos = new long[calls];
        for (int number = 0; number < calls; number++) {
            String key = Integer.toString(number * (keys / calls));
            long start = System.nanoTime();
            checkState(call.test(key), "Redis did not answer the %s", name);
            nanos[number] = System.nanoTime() - start;
        }
        figures.put(name, LongStream.of(nanos).sorted().toArray()[calls / 2] / 1e3);
    }

    private static Cache<byte[]> cacheOf(ApplicationContext instance) {
        return instance.getBean(Corral.class).cache("writes", byte[].class);
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
