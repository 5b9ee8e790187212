package corral.benchmark.shop;

import static com.google.common.base.Preconditions.checkState;

import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.EntryOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.springframework.context.ApplicationContext;

/** Reads pages of 50 keys from one thread. A cache that has no batches reads them one by one. */
final class Pages {
    private static final int SIZE = 50;

    /** Twenty times what the small cache holds in memory. */
    private static final int IN_REDIS = 1000;

    private static final int IN_MEMORY = 20;

    private final Catalog catalog;
    private final Map<String, Providers.Reader> typedByPlace = new HashMap<>();
    private final boolean isCorral;
    private final List<Set<String>> pages =
            LongStream.range(0, IN_REDIS).mapToObj(Pages::page).toList();
    private long nextCold = IN_REDIS;
    private int turn;

    Pages(ApplicationContext shop) {
        catalog = shop.getBean(Catalog.class);
        isCorral = shop.getEnvironment().matchesProfiles("corral");
        shop.getBeanProvider(Providers.Typed.class).ifAvailable(typed -> {
            typedByPlace.putAll(Map.of(
                    "redis", typed.open("small", catalog::query), "memory", typed.open("roomy", catalog::query)));
            pages.forEach(page -> check(typedByPlace.get("redis").page().apply(page)));
        });
    }

    /** @param where the keys are: nowhere, in Redis or in memory */
    Map<String, Double> measure(String where, boolean annotated, Duration length) {
        Function<Set<String>, Map<String, ?>> read = annotated
                ? isCorral ? catalog::items : keys -> keys.stream().collect(Collectors.toMap(key -> key, catalog::item))
                : typedByPlace.get(where).page();
        Supplier<Set<String>> next =
                switch (where) {
                    case "nowhere" -> () -> page(nextCold++);
                    case "redis" -> () -> pages.get(turn++ % IN_REDIS);
                    default -> () -> pages.get(turn++ % IN_MEMORY);
                };
        IntStream.range(0, IN_MEMORY).forEach(page -> check(read.apply(next.get())));
        Catalog.QUERIES.reset();
        Clients.Calls calls = Clients.callFor(1, length, client -> check(read.apply(next.get())));
        return Map.of("rate", calls.perSecond(), "queries", Catalog.QUERIES.doubleValue() / calls.count());
    }

    /** The median time in microseconds to evict a tag that this many entries have. It is evicted again and again. */
    static Map<String, Double> evictTag(ApplicationContext shop, int entries) {
        Corral corral = shop.getBean(Corral.class);
        Cache<String> cache = corral.cache("tagged", String.class);
        EntryOptions tagged = EntryOptions.ofTags("all of " + entries);
        cache.getAll(
                IntStream.range(0, entries).mapToObj(key -> entries + ":" + key).toList(),
                keys -> keys.stream().collect(Collectors.toMap(key -> key, key -> key)),
                (key, value) -> tagged);
        double micros = Evictions.median(2000, () -> {}, () -> checkState(corral.evictTags("all of " + entries)));
        checkState(cache.get(entries + ":0", key -> null) == null, "The tag's eviction left an entry");
        return Map.of("evict", micros);
    }

    private static void check(Map<String, ?> page) {
        checkState(page.size() == SIZE, "A page lacks items");
    }

    private static Set<String> page(long number) {
        return LongStream.range(number * SIZE, (number + 1) * SIZE)
                .mapToObj(Long::toString)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
