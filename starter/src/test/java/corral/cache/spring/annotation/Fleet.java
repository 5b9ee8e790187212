package corral.cache.spring.annotation;

import corral.cache.internal.Engine;
import corral.support.Database;
import corral.support.Engines;
import corral.support.Eventually;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import corral.support.TcpProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Two instances of {@link ShopApplication} on one Redis and one Postgres, started once for all the tests. On the first
 * the caching advice is outside the transaction advice, and on the second it is inside.
 */
final class Fleet {

    static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    });

    static final int POOL_SIZE = 12;
    static final RedisServer REDIS = RedisServer.start();
    static final Database DATABASE = PostgresServer.shared().createDatabase();
    private static final AtomicInteger ITEMS = new AtomicInteger();
    private static final Map<Kind, Fleet> STARTED = new ConcurrentHashMap<>();

    static {
        DATABASE.jdbc().execute("CREATE TABLE item (id text PRIMARY KEY, price int)");
        Runtime.getRuntime().addShutdownHook(new Thread(REDIS::close));
    }

    enum Kind {
        CORRAL,
        SPRING_REDIS;

        Fleet fleet() {
            Fleet fleet = STARTED.computeIfAbsent(this, Fleet::new);
            fleet.queries.reset();
            fleet.a.clock().forgetWaiters();
            fleet.b.clock().forgetWaiters();
            return fleet;
        }
    }

    record Instance(ConfigurableApplicationContext context) {

        <T> T bean(Class<T> type) {
            return context.getBean(type);
        }

        Shop shop() {
            return bean(Shop.class);
        }

        Clock clock() {
            return bean(Clock.class);
        }

        JdbcTemplate jdbc() {
            return bean(JdbcTemplate.class);
        }

        StringRedisTemplate redis() {
            return bean(StringRedisTemplate.class);
        }

        TransactionTemplate transaction() {
            return new TransactionTemplate(bean(PlatformTransactionManager.class));
        }

        TransactionTemplate readOnlyTransaction() {
            TransactionTemplate template = transaction();
            template.setReadOnly(true);
            return template;
        }

        TransactionTemplate newTransaction() {
            TransactionTemplate template = transaction();
            template.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            return template;
        }

        Engine<?> engine(String name) {
            return Engines.of(cache(name));
        }

        Cache cache(String name) {
            return bean(CacheManager.class).getCache(name);
        }
    }

    final Queries queries = new Queries();
    final TcpProxy network = new TcpProxy(REDIS.host(), REDIS.port());
    final Instance a;
    final Instance b;

    private Fleet(Kind kind) {
        a = start(kind, ShopApplication.CachingOutside.class, kind == Kind.CORRAL);
        b = start(kind, ShopApplication.TransactionOutside.class, false);
    }

    Instance of(Shop shop) {
        return shop == a.shop() ? a : b;
    }

    /** The id of a new row, whose price is 100. */
    String item() {
        String id = "item-" + ITEMS.incrementAndGet();
        a.jdbc().update("INSERT INTO item VALUES (?, 100)", id);
        return id;
    }

    /** Changes the row without telling any cache. */
    void setPrice(String id, int price) {
        DATABASE.jdbc().update("UPDATE item SET price = ? WHERE id = ?", price, id);
    }

    void advance(Duration by) {
        a.clock().advance(by);
        b.clock().advance(by);
    }

    /** Lets time pass while a herd waits, and returns once each of its calls has ended, is held, or waits again. */
    void keepWaiting(List<? extends Future<?>> herd, Duration time) {
        advance(time);
        // A caller may have been between its look at the clock and its wait, so there is a second round.
        for (int round = 0; round < 2; round++) {
            a.clock().forgetWaiters();
            b.clock().forgetWaiters();
            Eventually.until(() -> {
                advance(Duration.ZERO);
                return settled(herd) + queries.held() >= herd.size();
            });
        }
    }

    private long settled(List<? extends Future<?>> calls) {
        return calls.stream().filter(Future::isDone).count()
                + a.clock().waiters()
                + b.clock().waiters();
    }

    static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, THREADS).orTimeout(30, TimeUnit.SECONDS);
    }

    /** Starts the calls, half on each instance, and returns once each has ended, is held in its query, or waits. */
    <T> List<CompletableFuture<T>> herd(int callers, Function<Shop, T> call) {
        int before = queries.held();
        a.clock().forgetWaiters();
        b.clock().forgetWaiters();
        List<CompletableFuture<T>> calls = IntStream.range(0, callers)
                .mapToObj(i -> inBackground(() -> call.apply((i % 2 == 0 ? a : b).shop())))
                .toList();
        Eventually.until(() -> settled(calls) + queries.held() - before >= callers);
        return calls;
    }

    static <T> List<T> results(List<CompletableFuture<T>> calls) {
        return calls.stream().map(CompletableFuture::join).toList();
    }

    /** Ends an outage, and waits until an eviction on either instance reaches the other again. */
    void heal() {
        network.heal();
        for (Instance from : List.of(a, b)) {
            if (from.cache("prices") instanceof CorralCache ours) {
                Engine<?> engine = ours.named().engine;
                Eventually.until(() -> engine.evict("probe") && engine.vitals().queuedChanges() == 0);
            }
        }
    }

    private Instance start(Kind kind, Class<?> order, boolean web) {
        List<String> arguments = new ArrayList<>(DATABASE.arguments());
        arguments.addAll(List.of(
                "--corral.enabled=" + (kind == Kind.CORRAL),
                "--spring.application.name=shop",
                "--spring.data.redis.host=127.0.0.1",
                "--spring.data.redis.port=" + network.port(),
                "--spring.data.redis.repositories.enabled=false",
                "--spring.datasource.hikari.maximum-pool-size=" + POOL_SIZE,
                "--spring.datasource.hikari.minimum-idle=1",
                "--spring.cache.redis.time-to-live=10m",
                "--corral.caches.sturdy.stale-if-error=1h",
                "--corral.caches.sturdy.breaker-threshold=3",
                "--corral.caches.sturdy.fail-at-limits=true",
                "--corral.caches.narrow.max-concurrent-queries=1",
                "--corral.caches.reports.refresh=background",
                "--corral.caches.strict.max-concurrent-queries=1",
                "--corral.caches.strict.fail-at-limits=true",
                "--corral.caches.small.near-cache-size=1MB",
                "--corral.caches.patient.commit-wait=1h",
                "--corral.caches.timed.strategy=background",
                "--corral.caches.timed.refresh=background",
                "--corral.caches.timed.ttl=1s",
                "--corral.caches.timed.idle-timeout=5s",
                "--corral.caches.remote.stale-if-error=1h",
                "--corral.outage-exceptions=java.util.MissingResourceException",
                "--corral.defaults.jitter=0",
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--management.endpoints.web.exposure.include=caches,corral,metrics"));
        return new Instance(new SpringApplicationBuilder(ShopApplication.class, order)
                .web(web ? WebApplicationType.SERVLET : WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .initializers((GenericApplicationContext context) -> {
                    context.registerBean(Queries.class, () -> queries);
                    context.registerBean(Clock.class, Clock::new);
                })
                .run(arguments.toArray(String[]::new)));
    }
}
