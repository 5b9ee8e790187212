package corral.benchmark.shop;

import corral.benchmark.shop.Catalog.Item;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.math3.distribution.ZipfDistribution;
import org.springframework.context.ApplicationContext;

/**
 * Reads and writes on three instances. They share this JVM, so that a reader knows exactly which evictions have
 * returned. An answer is old if its version is below that of a write whose eviction returned before the read began.
 */
final class Mix {
    /** @param evicted for each key, the highest version whose eviction has returned on this instance */
    private record Instance(Catalog catalog, AtomicLongArray evicted) {}

    private final List<Instance> instances;
    private final BiFunction<Catalog, String, Item> read;
    private final AtomicLongArray evictedAnywhere = new AtomicLongArray(Catalog.ROWS);
    private final List<String> keys =
            IntStream.range(0, Catalog.ROWS).mapToObj(Integer::toString).toList();

    /** Drawn ahead, since a draw costs more than a hit. Each is a rank, from 1. */
    private final int[] draws = new ZipfDistribution(Catalog.ROWS, 1).sample(4_000_000);

    private final LongAdder old = new LongAdder();
    private final LongAdder oldWhereEvicted = new LongAdder();

    Mix(ApplicationContext shop, BiFunction<Catalog, String, Item> read) {
        this.read = read;
        this.instances = Stream.of(shop, Shop.another(shop), Shop.another(shop))
                .map(context -> new Instance(context.getBean(Catalog.class), new AtomicLongArray(Catalog.ROWS)))
                .toList();
        // Or a slower cache would also be an emptier one.
        Clients.callForEach(Catalog.ROWS, key -> instanceOf(key).catalog().item(keys.get(key)));
    }

    Map<String, Double> measure(int clients, Duration length) {
        Catalog.QUERIES.reset();
        Clients.Calls calls = Clients.callFor(clients, length, client -> call());
        double millions = calls.count() / 1e6;
        return Map.of(
                "rate", calls.perSecond(),
                "queries", Catalog.QUERIES.sum() / millions,
                "old", old.sumThenReset() / millions,
                "oldHere", oldWhereEvicted.sumThenReset() / millions);
    }

    private void call() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        Instance instance = instanceOf(random.nextInt(instances.size()));
        int key = draws[random.nextInt(draws.length)] - 1;
        if (random.nextInt(100) == 0) {
            long version = instance.catalog().update(key);
            instance.catalog().evict(keys.get(key));
            evictedAnywhere.accumulateAndGet(key, version, Math::max);
            instance.evicted().accumulateAndGet(key, version, Math::max);
            return;
        }
        long here = instance.evicted().get(key);
        long anywhere = evictedAnywhere.get(key);
        long version = read.apply(instance.catalog(), keys.get(key)).version();
        if (version < anywhere) {
            old.increment();
        }
        if (version < here) {
            oldWhereEvicted.increment();
        }
    }

    private Instance instanceOf(int number) {
        return instances.get(number % instances.size());
    }
}
