package corral.benchmark.shop;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import corral.benchmark.shop.Catalog.Item;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.openjdk.jmh.runner.RunnerException;
import org.springframework.context.ApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Serves items. Each POST runs one measurement inside this JVM, and answers with its figures by name. */
@RestController
class ShopController {
    private final ApplicationContext shop;
    private final Catalog catalog;
    private final BiFunction<Catalog, String, Item> read;
    private final Supplier<Mix> mix;
    private final Supplier<BusyPool> busyPool;
    private final Supplier<Pages> pages;
    private final AtomicLong newKey = new AtomicLong();

    ShopController(ApplicationContext shop, Catalog catalog) {
        this.shop = shop;
        this.catalog = catalog;
        this.read = shop.getEnvironment().matchesProfiles("redisson") ? Catalog::itemWithSync : Catalog::item;
        this.mix = Suppliers.memoize(() -> new Mix(shop, read));
        this.pages = Suppliers.memoize(() -> new Pages(shop));
        this.busyPool = Suppliers.memoize(() -> new BusyPool(shop));
    }

    @GetMapping("/items/{key}")
    Item item(@PathVariable String key) {
        return read.apply(catalog, key);
    }

    /** Reads every key, and tells how many of them were not cached. */
    @PostMapping("/fill")
    Map<String, Double> fill(int keys) {
        Catalog.QUERIES.reset();
        Clients.callForEach(keys, key -> catalog.item(Integer.toString(key)));
        return Map.of("queries", Catalog.QUERIES.doubleValue());
    }

    @PostMapping("/calls")
    Map<String, Double> calls(String shape, int threads, @RequestParam Duration length) throws RunnerException {
        return Calls.measure(shop, shape, threads, length);
    }

    @PostMapping("/first")
    Map<String, Double> firstReads(int clients, @RequestParam Duration length) {
        Catalog.QUERIES.reset();
        LongAdder refused = new LongAdder();
        Clients.Calls calls = Clients.callFor(clients, length, client -> {
            try {
                requireNonNull(read.apply(catalog, Long.toString(newKey.getAndIncrement())));
            } catch (UnavailableException refusal) {
                refused.increment();
            }
        });
        return Map.of(
                "rate", new Clients.Calls(calls.count() - refused.sum(), calls.took()).perSecond(),
                "queries", Catalog.QUERIES.doubleValue() * 1e6 / calls.count(),
                "refused", refused.doubleValue());
    }

    @PostMapping("/mix")
    Map<String, Double> mix(int clients, @RequestParam Duration length) {
        return mix.get().measure(clients, length);
    }

    @PostMapping("/evictions")
    Map<String, Double> evictions(int instances, @RequestParam Duration latency) {
        return Evictions.measure(shop, instances, latency);
    }

    @PostMapping("/pages")
    Map<String, Double> pages(String where, boolean annotated, @RequestParam Duration length) {
        return pages.get().measure(where, annotated, length);
    }

    @PostMapping("/tag")
    Map<String, Double> tag(int entries) {
        return Pages.evictTag(shop, entries);
    }

    @PostMapping("/pool")
    Map<String, Double> pool(
            int instances, int size, @RequestParam Duration think, boolean virtual, @RequestParam Duration length) {
        return busyPool.get().measure(instances, size, think, virtual, length);
    }

    @PostMapping("/writes")
    Map<String, Double> writes(int keys, int bytes) {
        return Writes.measure(shop, keys, bytes);
    }
}
