package corral.benchmark.shop;

import com.google.common.util.concurrent.Uninterruptibles;
import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Far more callers than connections. Half the calls are plain and half are in a transaction, 2% write and evict, and 90%
 * are for 20 keys. So transactions keep holding the pool while a plain caller's load is in its queue.
 */
final class BusyPool {

    private static final int CALLERS = 200;
    private static final int HOT_KEYS = 20;
    private static final int KEYS = 1000;

    private record Instance(
            Catalog catalog, HikariDataSource pool, TransactionTemplate writing, TransactionTemplate reading) {

        static Instance of(ApplicationContext context) {
            PlatformTransactionManager manager = context.getBean(PlatformTransactionManager.class);
            TransactionTemplate reading = new TransactionTemplate(manager);
            reading.setReadOnly(true);
            return new Instance(
                    context.getBean(Catalog.class),
                    context.getBean(HikariDataSource.class),
                    new TransactionTemplate(manager),
                    reading);
        }
    }

    private final List<Instance> instances;

    BusyPool(ApplicationContext shop) {
        instances = List.of(Instance.of(shop), Instance.of(Shop.another(shop)));
        Clients.callForEach(KEYS, key -> instances.get(0).catalog().slowItem(Integer.toString(key)));
    }

    Map<String, Double> measure(int inUse, int poolSize, Duration think, boolean virtual, Duration length) {
        instances.forEach(instance -> resize(instance.pool(), poolSize));
        Catalog.QUERIES.reset();
        Histogram micros = new ConcurrentHistogram(3);
        Executor threads = virtual ? new VirtualThreadTaskExecutor() : Clients.PLATFORM_THREADS;
        Clients.Calls calls = Clients.callFor(CALLERS, threads, length, caller -> {
            Uninterruptibles.sleepUninterruptibly(think);
            long began = System.nanoTime();
            call(instances.get(caller % inUse));
            micros.recordValue((System.nanoTime() - began) / 1000);
        });
        return Map.of(
                "rate", calls.perSecond(),
                "p99", micros.getValueAtPercentile(99) / 1000.0,
                "queries", Catalog.QUERIES.sum() * 1000.0 / calls.count());
    }

    private static void call(Instance instance) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        int id = random.nextInt(10) == 0 ? random.nextInt(HOT_KEYS, KEYS) : random.nextInt(HOT_KEYS);
        String key = Integer.toString(id);
        Catalog catalog = instance.catalog();
        int die = random.nextInt(100);
        if (die < 2) {
            instance.writing().executeWithoutResult(status -> {
                catalog.update(id);
                catalog.evict(key);
            });
        } else if (die < 50) {
            (die % 2 == 0 ? instance.writing() : instance.reading()).execute(status -> catalog.slowItem(key));
        } else {
            catalog.slowItem(key);
        }
    }

    /** Hikari does not close connections that are over a new limit, so they are all replaced. */
    private static void resize(HikariDataSource pool, int size) {
        if (pool.getMaximumPoolSize() != size || pool.getHikariPoolMXBean() == null) {
            pool.setMaximumPoolSize(size);
            pool.setMinimumIdle(size);
            new JdbcTemplate(pool).execute("SELECT 1");
            pool.getHikariPoolMXBean().softEvictConnections();
        }
    }
}
