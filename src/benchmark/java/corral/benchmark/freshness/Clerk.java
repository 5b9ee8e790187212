package corral.benchmark.freshness;

import corral.benchmark.freshness.Scoreboard.Count;
import corral.cache.Cache;
import corral.cache.Corral;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * One instance, with Corral's defaults. It reads and writes without a stop, and judges each answer by the {@link
 * Scoreboard}. Even keys go through the annotations, and odd ones through the typed API.
 */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableCaching
@Import({Items.class, Clerk.Errors.class})
public class Clerk implements SmartLifecycle {
    private static final Logger log = LoggerFactory.getLogger(Clerk.class);
    private static final Duration TTL_WITHOUT_REDIS = Duration.ofSeconds(1);
    private static final ThreadLocal<Boolean> recorded = ThreadLocal.withInitial(() -> true);

    /** This is how a caller of an annotated method learns that Redis has not recorded its write. */
    static class Errors implements CachingConfigurer {
        @Override
        public CacheErrorHandler errorHandler() {
            return new LoggingCacheErrorHandler() {
                @Override
                protected void logCacheError(Supplier<String> message, RuntimeException failure) {
                    recorded.set(false);
                }
            };
        }
    }

    private final Items items;
    private final Cache<Long> typed;
    private final TransactionTemplate readOnly;
    private final Scoreboard board;
    private final int instance;
    private volatile boolean running;

    Clerk(Items items, Corral corral, PlatformTransactionManager manager, Environment settings) {
        this.items = items;
        this.typed = corral.cache("typed", Long.class);
        this.readOnly = new TransactionTemplate(manager);
        this.board = new Scoreboard(Path.of(settings.getRequiredProperty("scoreboard")));
        this.instance = settings.getRequiredProperty("instance", Integer.class);
        readOnly.setReadOnly(true);
    }

    public static void main(String[] args) {
        SpringApplication.run(Clerk.class, args);
    }

    @Override
    public void start() {
        running = true;
        for (int reader = 0; reader < 4; reader++) {
            repeat(this::read, Duration.ofMillis(1));
        }
        for (int writer = 0; writer < 2; writer++) {
            repeat(this::write, Duration.ofMillis(30));
        }
    }

    /** It does not wait for its threads, so the caches stop in the middle of their writes. */
    @Override
    public void stop() {
        running = false;
        board.withoutRedisUntil(instance, Long.MAX_VALUE);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    private void read(int key) {
        long newest = board.newestReturned(key);
        long began = System.nanoTime();
        Supplier<Long> call =
                () -> key % 2 == 0 ? items.find(key) : typed.get(Integer.toString(key), text -> items.select(key));
        long version =
                ThreadLocalRandom.current().nextInt(10) == 0 ? readOnly.execute(status -> call.get()) : call.get();
        board.count(Count.READS);
        if (version < newest) {
            Duration oldFor = Duration.ofNanos(began - board.outdatedAt(key, version));
            if (board.mayBeWithoutRedis(instance, began) && oldFor.compareTo(TTL_WITHOUT_REDIS) <= 0) {
                board.count(Count.EXCUSED_OLD_ANSWERS);
            } else {
                board.count(Count.OLD_ANSWERS);
                log.error("Key {} had version {}, not {}, and was old for {}", key, version, newest, oldFor);
            }
        }
    }

    private void write(int key) {
        int die = ThreadLocalRandom.current().nextInt(100);
        recorded.set(true);
        long version;
        if (key % 2 == 0) {
            version = die < 1
                    ? items.updateAndClear(key)
                    : die < 40 ? items.updateAndPut(key) : items.updateAndEvict(key);
        } else {
            version = items.update(key);
            if (die >= 90) {
                Thread.currentThread().interrupt();
            }
            recorded.set(die < 1 ? typed.clear() : typed.evict(Integer.toString(key)));
            Thread.interrupted();
        }
        if (recorded.get()) {
            board.returned(key, version);
        } else {
            board.count(Count.UNRECORDED_WRITES);
        }
    }

    /** A few keys are hot, so that reads follow writes closely. */
    private void repeat(IntConsumer call, Duration pause) {
        Thread thread = new Thread(() -> {
            while (running) {
                try {
                    call.accept((int) (Scoreboard.KEYS
                            * Math.pow(ThreadLocalRandom.current().nextDouble(), 3)));
                } catch (RuntimeException failure) {
                    if (running) {
                        board.count(Count.FAILED_CALLS);
                        log.error("A call failed", failure);
                    }
                }
                LockSupport.parkNanos(pause.toNanos());
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
