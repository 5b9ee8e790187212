package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import corral.cache.Corral;
import corral.cache.spring.CacheOperations;
import corral.support.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** A caller in a transaction waits for a load that can make progress, and not for one that it is holding up. */
class HeldConnectionsTest {

    private static final Duration LONG = Duration.ofSeconds(20);

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();
    private final String other = fleet.item();
    private final Shop here = fleet.a.shop();
    private final Shop there = fleet.b.shop();
    private final List<FullPool> pools = new ArrayList<>();

    @AfterEach
    void endTransactions() {
        pools.forEach(pool -> pool.work.forEach(next -> next.complete(() -> null)));
    }

    /** E0. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionTakesOverALoadThatIsQueueingForItsConnection(boolean readOnly) {
        FullPool pool = new FullPool(fleet.a, readOnly);
        CompletableFuture<Integer> plain = Fleet.inBackground(() -> here.price(id));
        pool.awaitQueue();

        Runnable release = fleet.queries.hold();
        pool.run(0, () -> here.price(id));
        fleet.queries.awaitHeld(1);
        assertThat(fleet.a.clock().waiters()).as("it did not wait first").isZero();
        pool.runInAll(() -> here.price(id));
        Eventually.until(() -> fleet.a.clock().waiters() == Fleet.POOL_SIZE - 1);
        release.run();

        assertThat(Fleet.results(pool.results)).containsOnly(100);
        assertThat(plain.join()).isEqualTo(100);
        assertThat(fleet.queries.count(id)).isEqualTo(2);
    }

    /** Each instance's loader needs a connection from a pool whose holders want the other instance's key. */
    @Test
    void twoInstancesWhosePoolsAreBothFullDoNotHoldEachOtherUp() {
        FullPool poolHere = new FullPool(fleet.a, false);
        FullPool poolThere = new FullPool(fleet.b, false);
        List<CompletableFuture<Integer>> plain =
                List.of(Fleet.inBackground(() -> here.price(id)), Fleet.inBackground(() -> there.price(other)));
        poolHere.awaitQueue();
        poolThere.awaitQueue();

        poolHere.runInAll(() -> here.price(other));
        poolThere.runInAll(() -> there.price(id));

        assertThat(Fleet.results(poolHere.results)).containsOnly(100);
        assertThat(Fleet.results(poolThere.results)).containsOnly(100);
        assertThat(Fleet.results(plain)).containsOnly(100);
        assertThat(List.of(fleet.queries.count(id), fleet.queries.count(other))).containsOnly(2);
        assertThat(fleet.a.bean(CacheOperations.class).health("prices").redis()).isEqualTo("ok");
    }

    @Test
    void aLoaderThatNeedsASecondConnectionIsTakenOverToo() {
        FullPool pool = new FullPool(fleet.a, true);
        pool.run(0, () -> here.thing(id, () -> fleet.a.newTransaction().execute(inner -> 100)));
        pool.awaitQueue();

        pool.runInAll(() -> here.thing(id, () -> 100));

        assertThat(Fleet.results(pool.results)).containsOnly(100);
    }

    @Test
    void soIsATransactionThatAsksForItsConnectionOnlyAtItsFirstStatement() {
        DataSource lazy = new LazyConnectionDataSourceProxy(fleet.a.bean(DataSource.class));
        DataSourceTransactionManager manager = new DataSourceTransactionManager(lazy);
        manager.addListener(fleet.a.bean(Transactions.class));
        Supplier<Object> read = () -> new TransactionTemplate(manager)
                .execute(status -> here.thing(id, () -> fleet.queries.price(new JdbcTemplate(lazy), id)));
        // The proxy borrows a connection once, to learn its defaults.
        new TransactionTemplate(manager).executeWithoutResult(status -> {});
        FullPool pool = new FullPool(fleet.a, true);
        CompletableFuture<Object> loader = Fleet.inBackground(read);
        pool.awaitQueue();

        pool.runInAll(() -> here.thing(id, () -> 100));

        assertThat(Fleet.results(pool.results)).containsOnly(loader.join());
    }

    @Test
    void theTypedApiTakesOverInTheSameWay() {
        var typed = fleet.a.bean(Corral.class).cache("typed in transactions", Integer.class);
        Supplier<Object> read = () -> typed.get(id, key -> fleet.queries.price(fleet.a.jdbc(), key));
        FullPool pool = new FullPool(fleet.a, true);
        CompletableFuture<Object> plain = Fleet.inBackground(read);
        pool.awaitQueue();

        pool.runInAll(read);

        assertThat(Fleet.results(pool.results)).containsOnly(plain.join());
        assertThat(fleet.queries.count(id)).isEqualTo(2);
    }

    @Test
    void aTransactionDoesNotQueueAtTheLimiterBehindALoadThatNeedsItsConnection() {
        FullPool pool = new FullPool(fleet.a, true);
        CompletableFuture<Integer> plain = Fleet.inBackground(() -> here.narrowPrice(other));
        pool.awaitQueue();

        pool.runInAll(() -> here.narrowPrice(id));

        assertThat(Fleet.results(pool.results)).containsOnly(plain.join());
    }

    @Test
    void aPutIfAbsentDoesNotWaitForALoadThatNeedsItsConnection() {
        FullPool pool = new FullPool(fleet.a, true);
        CompletableFuture<Integer> plain = Fleet.inBackground(() ->
                fleet.a.cache("things").get(id, () -> fleet.queries.price(fleet.a.jdbc(), id)));
        pool.awaitQueue();

        pool.runInAll(() -> fleet.a.cache("things").putIfAbsent(id, 100) == null);

        assertThat(Fleet.results(pool.results)).containsOnlyOnce(true);
        assertThat(plain.join()).isEqualTo(100);
    }

    @Test
    void aTransactionDoesNotWaitForTheLockStrategysLock() {
        fleet.a.cache("locked");
        fleet.a
                .bean(CacheOperations.class)
                .change("locked", "a test", new CacheOperations.Switch("lock", null, null, null));
        Supplier<Object> read = () -> fleet.a.cache("locked").get(id, () -> fleet.queries.price(fleet.a.jdbc(), id));
        FullPool pool = new FullPool(fleet.a, true);
        CompletableFuture<Object> plain = Fleet.inBackground(read);
        pool.awaitQueue();

        pool.run(0, read);

        assertThat(pool.results.get(0).join()).isEqualTo(plain.join());
        assertThat(fleet.a.clock().waiters()).isZero();
    }

    @Test
    void twoMethodsWithOneKeyDoNotKeepTakingASlowLoadFromEachOther() {
        Runnable release = fleet.queries.hold();
        AtomicInteger calls = new AtomicInteger();
        List<CompletableFuture<Integer>> herd =
                fleet.herd(8, any -> calls.incrementAndGet() % 2 == 0 ? here.price(id) : here.syncPrice(id));
        for (int round = 0; round < 3; round++) {
            fleet.keepWaiting(herd, Duration.ofSeconds(3));
        }
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(2);
    }

    /** E9. */
    @Test
    void transactionsThatMayWriteShareOneSlowLoad() {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> herd =
                fleet.herd(6, shop -> fleet.of(shop).transaction().execute(status -> shop.price(id)));
        fleet.keepWaiting(herd, LONG);
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    @Test
    void transactionsShareAPlainCallersSlowLoadWhileThePoolHasRoom() {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> herd = new ArrayList<>(fleet.herd(1, shop -> shop.price(id)));
        herd.addAll(fleet.herd(6, shop -> fleet.of(shop).transaction().execute(status -> shop.price(id))));
        fleet.keepWaiting(herd, LONG);
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    @Test
    void nestedCallsShareOneSlowInnerLoad() {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Object>> herd =
                fleet.herd(6, shop -> shop.thing(UUID.randomUUID(), () -> shop.price(id)));
        fleet.keepWaiting(herd, LONG);
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"its own", "a suspended", "a savepoint's"})
    void aWaiterWhoseRowLockTheLoaderNeedsStopsWaiting(String whoseTransaction) {
        Function<Fleet.Instance, Object> read = instance -> instance.shop()
                .thing(
                        id,
                        () -> instance.jdbc()
                                .queryForObject("SELECT price FROM item WHERE id = ? FOR SHARE", Integer.class, id));
        TransactionTemplate nested = fleet.a.transaction();
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
        Supplier<Object> wait =
                switch (whoseTransaction) {
                    case "its own" -> () -> read.apply(fleet.a);
                    case "a savepoint's" -> () -> nested.execute(inner -> read.apply(fleet.a));
                    default -> () -> fleet.a.newTransaction().execute(inner -> here.thing(id, () -> 200));
                };
        CompletableFuture<CompletableFuture<Object>> loader = new CompletableFuture<>();

        CompletableFuture<Object> waiter =
                Fleet.inBackground(() -> fleet.a.transaction().execute(status -> {
                    fleet.a.jdbc().update("UPDATE item SET price = 200 WHERE id = ?", id);
                    loader.complete(Fleet.inBackground(() -> read.apply(fleet.b)));
                    Eventually.until(() -> fleet.a.engine("things").inspect(id).leased());
                    return wait.get();
                }));
        Eventually.until(() -> fleet.a.clock().waiters() > 0);
        fleet.advance(Duration.ofSeconds(2));

        assertThat(waiter.join()).isEqualTo(200);
        assertThat(loader.join().join()).isEqualTo(200);
    }

    @Test
    void aTypedCallerWhoseRowLockTheLoaderNeedsStopsWaiting() {
        var typed = fleet.a.bean(Corral.class).cache("typed in transactions", Integer.class);
        Supplier<Integer> read = () -> typed.get(
                id,
                key -> fleet.a
                        .jdbc()
                        .queryForObject("SELECT price FROM item WHERE id = ? FOR SHARE", Integer.class, id));

        CompletableFuture<Integer> waiter =
                Fleet.inBackground(() -> fleet.a.transaction().execute(status -> {
                    fleet.a.jdbc().update("UPDATE item SET price = 200 WHERE id = ?", id);
                    var unused = Fleet.inBackground(read);
                    Eventually.until(() -> typed.inspect(id).leased());
                    return read.get();
                }));
        Eventually.until(() -> fleet.a.clock().waiters() > 0);
        fleet.advance(Duration.ofSeconds(2));

        assertThat(waiter.join()).isEqualTo(200);
    }

    /** The cache "patient" would wait an hour for a commit. */
    @Test
    void transactionsThatLoadTwoKeysInOppositeOrdersDoNotWaitForEachOthersCommit() {
        CountDownLatch bothHaveLoaded = new CountDownLatch(2);
        BiFunction<String, String, CompletableFuture<Object>> read = (first, second) ->
                Fleet.inBackground(() -> fleet.a.transaction().execute(status -> {
                    fleet.a.cache("patient").get(first, () -> 100);
                    bothHaveLoaded.countDown();
                    Uninterruptibles.awaitUninterruptibly(bothHaveLoaded);
                    return fleet.a.cache("patient").get(second, () -> 100);
                }));

        assertThat(Fleet.results(List.of(read.apply(id, other), read.apply(other, id))))
                .containsOnly(100);
    }

    /** Transactions that hold all of one instance's connections, each until it has been given its work. */
    private final class FullPool {
        final List<CompletableFuture<Supplier<Object>>> work = new ArrayList<>();
        final List<CompletableFuture<Object>> results = new ArrayList<>();
        private final HikariPoolMXBean pool;

        FullPool(Fleet.Instance instance, boolean readOnly) {
            pools.add(this);
            pool = instance.bean(HikariDataSource.class).getHikariPoolMXBean();
            TransactionTemplate template = readOnly ? instance.readOnlyTransaction() : instance.transaction();
            CountDownLatch begun = new CountDownLatch(Fleet.POOL_SIZE);
            for (int i = 0; i < Fleet.POOL_SIZE; i++) {
                CompletableFuture<Supplier<Object>> next = new CompletableFuture<>();
                work.add(next);
                results.add(Fleet.inBackground(() -> template.execute(status -> {
                    begun.countDown();
                    return next.join().get();
                })));
            }
            Eventually.until(() -> begun.getCount() == 0);
        }

        void awaitQueue() {
            Eventually.until(() -> pool.getThreadsAwaitingConnection() > 0);
        }

        void run(int transaction, Supplier<Object> call) {
            work.get(transaction).complete(call);
        }

        void runInAll(Supplier<Object> call) {
            work.forEach(next -> next.complete(call));
        }
    }
}
