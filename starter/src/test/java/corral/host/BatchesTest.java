package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.UnavailableException;
import corral.host.Hosts.Host;
import corral.host.Products.Product;
import corral.support.Engines;
import corral.support.Eventually;
import corral.support.RedisServer;
import corral.support.TcpProxy;
import corral.support.TestScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.transaction.support.TransactionTemplate;

class BatchesTest {

    private static final Duration LONG = Duration.ofSeconds(30);

    @RegisterExtension
    final Hosts hosts = new Hosts();

    private final Products.Table table = new Products.Table();
    private final CompletableFuture<Boolean> gate = new CompletableFuture<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final TestScheduler clock = hosts.closing(new TestScheduler(Duration.ZERO));

    enum Way {
        MAP,
        LIST,
        FUTURE,
        FLUX,
        READ_ONLY_TRANSACTION,
        TRANSACTION;

        /** The ids that have a product, in the order of the result. */
        List<Long> read(Host host, List<Long> ids) {
            Products products = host.bean(Products.class);
            TransactionTemplate transaction = new TransactionTemplate(host.bean(NoDatabase.class));
            transaction.setReadOnly(this == READ_ONLY_TRANSACTION);
            Collection<Product> found =
                    switch (this) {
                        case MAP -> products.findAll(ids).values();
                        case LIST -> products.list(new LinkedHashSet<>(ids));
                        case FUTURE -> products.findAllLater(ids).join().values();
                        case FLUX -> products.stream(ids).collectList().block();
                        default ->
                            transaction.execute(status -> products.findAll(ids).values());
                    };
            return found.stream().map(Product::id).toList();
        }
    }

    @AfterEach
    void stopThreads() {
        gate.complete(true);
        threads.shutdownNow();
    }

    @Test
    void oneQueryLoadsWhatNobodyHasAndSingleCallsShareTheEntries() {
        Host a = start();
        Host b = start();
        long n = 0;
        for (Way way : Way.values()) {
            n += 100;
            products(a).find(n);
            products(b).find(n + 1);
            table.queries.clear();

            assertThat(way.read(a, List.of(n + 3, n, -n, n + 1, n + 2, n + 3))).containsExactly(n + 3, n, n + 1, n + 2);
            assertThat(way.read(b, List.of(n + 2, -n, n + 3))).containsExactly(n + 2, n + 3);
            assertThat(way.read(b, List.of())).isEmpty();
            assertThat(products(b).find(n + 2)).isPresent();
            assertThat(products(b).find(-n)).isEmpty();

            assertThat(table.queries).as("%s", way).containsExactly(List.of(n + 3, -n, n + 2));
        }
    }

    @Test
    void roundTripsDoNotGrowWithTheBatch() {
        Host a = startOnTestClock();
        products(a).find(0);
        clock.stopSweeping();
        for (Way way : Way.values()) {
            List<Long> ids = range(1000L * table.queries.size(), 200);
            long before = hosts.calls("evalsha");

            way.read(a, ids);
            Engines.dropEveryKey(Engines.of(a.bean(CacheManager.class).getCache("products")));
            way.read(a, ids);

            // A read and a write, and then a read. A slow load also renews its leases, all at once.
            assertThat(hosts.calls("evalsha") - before).as("%s", way).isBetween(3L, 12L);
        }
        assertThat(table.queries).hasSize(1 + Way.values().length);
    }

    @Test
    void tenThousandKeysLoadInChunks() {
        Host a = start();

        assertThat(Way.MAP.read(a, range(0, 10_000))).isEqualTo(range(0, 10_000));
        assertThat(Way.FUTURE.read(start(), range(9_000, 2_000))).isEqualTo(range(9_000, 2_000));

        assertThat(table.queries).hasSize(22).allMatch(ids -> ids.size() == 500);
    }

    @Test
    void largeValuesAreSentAFewAtATime() {
        Cache<String> onA = start().bean(Corral.class).cache("typed", String.class);
        Cache<String> onB = start().bean(Corral.class).cache("typed", String.class);
        Map<String, String> values =
                range(0, 12).stream().collect(Collectors.toMap(String::valueOf, id -> id + "x".repeat(400_000)));

        onA.getAll(values.keySet(), keys -> values);

        assertThat(onB.getAll(values.keySet(), keys -> Map.of()).equals(values)).isTrue();
    }

    @Test
    void overlappingBatchesInAnyOrderLoadEachKeyOnce() {
        List<Host> fleet = List.of(start(), start(), start());
        table.duringQuery = ids -> LockSupport.parkNanos(20_000_000);
        Random random = new Random(20);
        List<CompletableFuture<?>> calls = new ArrayList<>();
        for (int call = 0; call < 60; call++) {
            Host host = fleet.get(call % 3);
            // A transaction is left out, because with no pool to look at it would take over from every load.
            Way way = List.of(Way.MAP, Way.LIST, Way.FUTURE, Way.FLUX).get(random.nextInt(4));
            List<Long> ids = new ArrayList<>(range(random.nextInt(200), 50));
            Collections.shuffle(ids, random);
            calls.add(CompletableFuture.runAsync(
                    () -> assertThat(way.read(host, ids)).isEqualTo(ids), threads));
            calls.add(CompletableFuture.runAsync(() -> products(host).find(ids.get(0)), threads));
        }

        calls.forEach(call -> assertThat(call).succeedsWithin(LONG));
        assertThat(table.loaded()).doesNotHaveDuplicates();
    }

    @Test
    void aBatchPublishesItsOwnKeysBeforeItWaitsForAnothers() {
        Host a = start();
        Host b = start();
        table.duringQuery = ids -> gate.join();
        CompletableFuture<?> single =
                CompletableFuture.runAsync(() -> products(a).find(1), threads);
        Eventually.until(() -> table.queries.size() == 1);
        table.duringQuery = ids -> {};

        var batch = CompletableFuture.supplyAsync(() -> Way.MAP.read(b, List.of(1L, 2L, 3L)), threads);

        Eventually.until(() -> table.queries.size() == 2);
        assertThat(products(a).find(3)).isPresent();
        assertThat(batch).isNotDone();
        gate.complete(true);
        assertThat(batch).succeedsWithin(LONG).isEqualTo(List.of(1L, 2L, 3L));
        assertThat(single).succeedsWithin(LONG);
        assertThat(table.queries).containsExactly(List.of(1L), List.of(2L, 3L));
    }

    @Test
    void aBatchMethodMayCallTheSingleOneForEachOfItsKeys() {
        Products products = products(start("corral.defaults.max-concurrent-queries=1", "corral.defaults.lock-wait=1h"));

        var found = CompletableFuture.supplyAsync(
                () -> products.fromMethod(
                        range(0, 5),
                        ids -> ids.stream()
                                .collect(Collectors.toMap(
                                        id -> id, id -> products.find(id).orElseThrow()))),
                threads);

        assertThat(found).succeedsWithin(LONG);
        assertThat(products.findAll(range(0, 5))).hasSize(5);
        assertThat(table.loaded()).isEqualTo(range(0, 5));
    }

    @Test
    void eachKeyKeepsItsOwnFence() {
        Host a = start();
        Host b = start();
        table.duringQuery = ids -> {
            table.duringQuery = same -> {};
            products(b).deleteAll(new ArrayList<>(List.of(2L)));
        };
        products(a).findAll(range(1, 3));

        products(a).findAll(range(1, 3));

        assertThat(table.queries).containsExactly(range(1, 3), List.of(2L));
    }

    @Test
    void aBatchTakesOnePermitAndWaitsForItAsOne() {
        Host a = start("corral.defaults.max-concurrent-queries=1");
        var limiter = Engines.of(a.bean(CacheManager.class).getCache("products"))
                .vitals()
                .guard()
                .limiter();
        table.duringQuery = ids -> gate.join();
        var first = CompletableFuture.runAsync(() -> products(a).findAll(range(0, 50)), threads);
        Eventually.until(() -> table.queries.size() == 1);

        var second = CompletableFuture.runAsync(() -> products(a).findAll(range(50, 50)), threads);

        Eventually.until(() -> hosts.ask(redis -> redis.keys("*:lease:*")).size() == 100);
        assertThat(limiter.inUse()).isEqualTo(1);
        assertThat(table.queries).hasSize(1);
        gate.complete(true);
        assertThat(CompletableFuture.allOf(first, second)).succeedsWithin(LONG);
        assertThat(table.queries).containsExactly(range(0, 50), range(50, 50));
        assertThat(limiter.inUse()).isZero();
    }

    @Test
    void aBatchThatMayBeRefusedQueuesForItsPermitFirst() {
        Host a = startOnTestClock("corral.defaults.max-concurrent-queries=1", "corral.defaults.fail-at-limits=true");
        table.duringQuery = ids -> gate.join();
        var holder = CompletableFuture.runAsync(() -> products(a).find(0), threads);
        Eventually.until(() -> table.queries.size() == 1);
        long start = System.nanoTime();

        assertThatThrownBy(() -> products(a).findAll(range(1, 50))).isInstanceOf(UnavailableException.class);

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(500));
        assertThat(clock.waits()).isEqualTo(1);
        gate.complete(true);
        assertThat(holder).succeedsWithin(LONG);
        assertThat(products(a).findAll(range(1, 50))).hasSize(50);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchThatFailsFreesItsLeasesInOneCommand(boolean failFast) {
        Host a = startOnTestClock("corral.defaults.fail-fast=" + failFast);
        products(a).find(0);
        clock.stopSweeping();
        table.duringQuery = ids -> {
            throw new org.springframework.dao.QueryTimeoutException("down");
        };
        long before = hosts.calls("evalsha");

        assertThatThrownBy(() -> products(a).findAll(range(1, 200))).hasMessage("down");

        assertThat(hosts.calls("evalsha") - before).isLessThan(10);
        assertThat(hosts.<List<String>>ask(redis -> redis.keys("*:lease:*"))).hasSize(failFast ? 200 : 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"caller", "background"})
    void keysThatAreDueTogetherRefreshInOneCall(String refresh) {
        Host a = startOnTestClock("corral.defaults.refresh=" + refresh, "corral.defaults.ttl=100s");
        products(a).findAll(range(0, 50));

        for (int second = 0; second < 100; second++) {
            clock.advance(Duration.ofSeconds(1));
            assertThat(products(a).findAll(range(0, 50))).hasSize(50);
            Eventually.until(clock::isIdle);
        }

        assertThat(table.queries).containsExactly(range(0, 50), range(0, 50));
        assertThat(Engines.of(a.bean(CacheManager.class).getCache("products"))
                        .vitals()
                        .counts()
                        .misses
                        .sum())
                .isEqualTo(refresh.equals("caller") ? 100 : 50);
    }

    @Test
    void aMethodThatThrowsFailsItsOwnCallAndHoldsNothing() {
        Host a = start();
        RuntimeException thrown = new IllegalStateException("not allowed");
        table.duringQuery = ids -> {
            throw thrown;
        };

        assertThatThrownBy(() -> Way.MAP.read(a, range(0, 5))).isSameAs(thrown);
        assertThatThrownBy(() -> Way.FLUX.read(a, range(0, 5))).isSameAs(thrown);
        assertThatThrownBy(() -> Way.FUTURE.read(a, range(0, 5))).hasRootCauseMessage("not allowed");

        table.duringQuery = ids -> {};
        assertThat(Way.MAP.read(start(), range(0, 5))).hasSize(5);
        assertThat(Engines.of(a.bean(CacheManager.class).getCache("products"))
                        .vitals()
                        .guard()
                        .limiter()
                        .inUse())
                .isZero();
    }

    @Test
    void aResultWithAnIdThatWasNotAskedForIsRefusedAndNothingIsCachedAsAbsent() {
        Host a = start();
        Cache<String> typed = a.bean(Corral.class).cache("typed", String.class);

        assertThatIllegalStateException()
                .isThrownBy(() -> products(a).fromMethod(List.of(1L), ids -> Map.of(2L, new Product(2, 0))))
                .withMessageContainingAll("Products.fromMethod", "not asked for");
        assertThatIllegalStateException()
                .isThrownBy(() -> typed.getAll(List.of("ABC"), keys -> Map.of("abc", "value")));

        assertThat(products(a).find(1)).isPresent();
        assertThat(typed.get("ABC", key -> "value")).isEqualTo("value");
    }

    @Test
    void otherArgumentsJoinEachKeyAndEachEntryHasItsOwnTags() {
        Products products = products(start());
        products.findAll("acme", range(1, 3));
        products.findAll("zeta", range(1, 3));
        products.find("acme", 2);

        products.evictTag("product:3");
        products.findAll("acme", range(1, 3));
        products.evictTag("zeta");
        products.findAll("zeta", range(1, 3));

        assertThat(table.queries).containsExactly(range(1, 3), range(1, 3), List.of(3L), range(1, 3));
    }

    @Test
    void theKeyTheConditionAndUnlessAreSprings() {
        Host a = start();

        assertThat(products(a).withOptions(List.of("x"), List.of(2L, -1L, 1L))).containsOnlyKeys(1L, 2L);
        products(a).withOptions(List.of("y"), List.of(2L, -1L, 1L));
        products(a).withOptions(List.of(), range(1, 4));

        assertThat(table.queries).containsExactly(List.of(2L, -1L, 1L), List.of(-1L), range(1, 4));
        assertThat(a.bean(CacheManager.class).getCache("products").get("own:2")).isNotNull();
    }

    @Test
    void evictingEachReachesTheOtherInstanceBeforeItReturns() {
        TcpProxy slow = hosts.proxy();
        Host a = start();
        Host b = start("spring.data.redis.port=" + slow.port());
        Cache<String> typed = b.bean(Corral.class).cache("typed", String.class);
        products(b).findAll(range(0, 6));
        List.of("1", "2", "3").forEach(key -> typed.put(key, "old"));
        slow.delay(Duration.ofMillis(10));

        products(a).deleteAll(new ArrayList<>(List.of(0L, 1L)));
        products(b).findAll(range(0, 6));
        products(a).deleteAllLater(List.of(2L, 3L)).block();
        products(b).findAll(range(0, 6));
        products(a).deleteAllLater(List.of()).block();
        assertThat(a.bean(Corral.class).cache("typed", String.class).evictAll(List.of("1", "3", "1")))
                .isTrue();

        assertThat(table.queries).containsExactly(range(0, 6), range(0, 2), range(2, 2));
        assertThat(typed.getAll(List.of("1", "2", "3"), keys -> Map.of())).containsExactly(entry("2", "old"));
    }

    @Test
    @SuppressWarnings("StreamToIterable")
    void idsThatTheMethodAssignsOrThatCanBeReadOnlyOnceAreAllEvicted() {
        Products products = products(start());
        products.findAll(range(0, 5));

        products.insertAll(List.of(new ArrayList<>(), new ArrayList<>()));
        assertThat(products.deleteOnce(Stream.of(3L, 4L)::iterator)).containsExactly(3L, 4L);

        products.findAll(range(0, 5));
        assertThat(table.queries).containsExactly(range(0, 5), List.of(0L, 1L, 3L, 4L));
    }

    @Test
    void batchesAndTagsWorkWhereKeysAreInDifferentSlots() {
        RedisServer node = hosts.server("cluster-enabled yes");
        Hosts.ask(
                node.port(),
                redis -> redis.clusterAddSlots(IntStream.range(0, 16_384).toArray()));
        Eventually.until(
                () -> Hosts.ask(node.port(), redis -> redis.clusterInfo()).contains("cluster_state:ok"));
        // Told that it is one server, B has to find out that keys in different slots cannot share a script.
        Host a = hosts.start(
                Hosts.application(), this::addBeans, "spring.data.redis.cluster.nodes=127.0.0.1:" + node.port());
        Host b = start("spring.data.redis.port=" + node.port());

        products(b).findAll("acme", range(0, 60));
        products(a).findAll("acme", range(30, 60));
        products(a).evictTag("product:40");
        products(b).findAll("acme", range(0, 90));

        assertThat(table.queries).containsExactly(range(0, 60), range(60, 30), List.of(40L));
    }

    @Test
    void whatATransactionLoadsOrEvictsIsItsOwnUntilItCommits() {
        Host a = start();
        products(a).findAll(range(0, 2));
        table.version = 1;

        new TransactionTemplate(a.bean(NoDatabase.class)).executeWithoutResult(status -> {
            products(a).deleteAll(new ArrayList<>(List.of(1L)));
            for (int read = 0; read < 2; read++) {
                assertThat(products(a).findAll(range(0, 3)).values())
                        .map(Product::version)
                        .containsExactly(0, 1, 1);
            }
            status.setRollbackOnly();
        });
        table.version = 0;

        assertThat(products(a).findAll(range(0, 3)).values())
                .map(Product::version)
                .containsOnly(0);
        assertThat(table.queries).containsExactly(range(0, 2), range(1, 2), range(1, 2));
    }

    @Test
    void aBatchLoadsWithoutRedisAndAFullRedisStillGivesWhatItHas() {
        TcpProxy link = hosts.proxy();
        Host a = start();
        Host b = start("spring.data.redis.port=" + link.port());
        products(a).findAll(range(0, 3));
        products(b).find(0);

        hosts.ask(redis -> redis.configSet("maxmemory", "1"));
        assertThat(products(b).findAll(range(0, 5))).hasSize(5);
        link.cut();
        assertThat(products(b).findAll(range(5, 2))).hasSize(2);

        assertThat(table.queries).containsExactly(range(0, 3), range(3, 2), range(5, 2));
    }

    private Host start(String... settings) {
        return hosts.start(this::addBeans, settings);
    }

    private Host startOnTestClock(String... settings) {
        return hosts.start(
                context -> {
                    addBeans(context);
                    context.registerBean(corral.cache.Scheduler.class, () -> clock);
                },
                settings);
    }

    private void addBeans(GenericApplicationContext context) {
        context.registerBean(Products.class, () -> new Products(table));
        context.registerBean(NoDatabase.class);
    }

    private static Products products(Host host) {
        return host.bean(Products.class);
    }

    private static List<Long> range(long from, int count) {
        return LongStream.range(from, from + count).boxed().toList();
    }
}
