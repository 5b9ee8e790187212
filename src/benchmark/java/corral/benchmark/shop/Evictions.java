package corral.benchmark.shop;

import corral.support.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Times evictions on a fleet whose every instance holds the key, against one plain command over the same link. */
final class Evictions {
    private static final int CALLS = 300;
    private static final int IN_A_TRANSACTION = 10;

    private Evictions() {}

    /** Medians, in microseconds. All instances are in this JVM, and reach Redis through one proxy. */
    static Map<String, Double> measure(ApplicationContext shop, int instances, Duration latency) {
        Environment settings = shop.getEnvironment();
        List<ConfigurableApplicationContext> fleet = new ArrayList<>();
        try (TcpProxy link = new TcpProxy(
                settings.getRequiredProperty("spring.data.redis.host"),
                settings.getRequiredProperty("spring.data.redis.port", Integer.class))) {
            try {
                for (int i = 0; i < instances; i++) {
                    fleet.add(Shop.another(
                            shop,
                            "--spring.data.redis.url=redis://127.0.0.1:" + link.port(),
                            "--spring.datasource.hikari.maximum-pool-size=1",
                            // The shop itself is not one of the fleet.
                            "--corral.defaults.key-prefix=evictions"));
                }
                time(fleet, 5 * CALLS);
                link.delay(latency);
                return time(fleet, CALLS);
            } finally {
                fleet.forEach(ConfigurableApplicationContext::close);
            }
        }
    }

    private static Map<String, Double> time(List<ConfigurableApplicationContext> fleet, int calls) {
        ApplicationContext writer = fleet.get(0);
        Catalog catalog = writer.getBean(Catalog.class);
        StringRedisTemplate redis = writer.getBean(StringRedisTemplate.class);
        TransactionTemplate transaction = writer.getBean(TransactionTemplate.class);
        Runnable fill = () -> fleet.forEach(each -> each.getBean(Catalog.class).item("0"));
        return Map.of(
                "roundTrip", median(calls, () -> {}, () -> redis.delete("nothing")),
                "evict", median(calls / 3, fill, () -> catalog.evict("0")),
                "transaction",
                        median(
                                calls / 3,
                                fill,
                                () -> transaction.executeWithoutResult(status -> IntStream.range(0, IN_A_TRANSACTION)
                                        .forEach(key -> catalog.evict(Integer.toString(key))))));
    }

    static double median(int calls, Runnable before, Runnable timed) {
        long[] nanos = new long[calls];
        for (int call = 0; call < calls; call++) {
            before.run();
            long start = System.nanoTime();
            timed.run();
            nanos[call] = System.nanoTime() - start;
        }
        return LongStream.of(nanos).sorted().toArray()[calls / 2] / 1e3;
    }
}
