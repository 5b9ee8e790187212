package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.internal.Engine;
import corral.support.Engines;
import corral.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A5. {@link SixFaultsTest} has the reader that races a commit. */
class TransactionsTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();
    private final Shop here = fleet.a.shop();
    private final Shop there = fleet.b.shop();

    @ParameterizedTest
    @ValueSource(strings = {"evict", "put", "clear"})
    void onlyTheTransactionSeesItsWriteUntilItCommits(String write) {
        here.price(id);

        fleet.a.transaction().executeWithoutResult(status -> {
            write(write, 200);

            assertThat(here.price(id)).isEqualTo(200);
            assertThat(outside(here)).isEqualTo(100);
            assertThat(outside(there)).isEqualTo(100);
        });

        assertThat(here.price(id)).isEqualTo(200);
        Eventually.until(() -> there.price(id) == 200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"evict", "put", "clear", "unannounced"})
    void nobodyGetsWhatATransactionLoadedBeforeItRolledBack(String write) {
        fleet.a.transaction().executeWithoutResult(status -> {
            write(write, 200);

            assertThat(here.price(id)).isEqualTo(200);
            assertThat(outside(there)).isEqualTo(100);
            status.setRollbackOnly();
        });

        assertThat(here.price(id)).isEqualTo(100);
        assertThat(there.price(id)).isEqualTo(100);
    }

    /** With the transaction advice outside, the cache has the method's value before the commit is tried. */
    @Test
    void aValueWhoseOwnCommitFailsIsNotKept() {
        assertThatThrownBy(() -> there.around(id, () -> {
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCommit(boolean readOnly) {
                            throw new IllegalStateException("A constraint fails at the commit");
                        }
                    });
                    return 200;
                }))
                .hasMessage("A constraint fails at the commit");

        assertThat(here.price(id)).isEqualTo(100);
    }

    @Test
    void aWaiterDoesNotGetAStateThatTheTransactionWentOnToChange() {
        CompletableFuture<Integer> waiter = fleet.a.transaction().execute(status -> {
            write("unannounced", 150);
            Runnable release = fleet.queries.hold();
            CompletableFuture<Integer> other = Fleet.inBackground(() -> {
                fleet.queries.awaitHeld(1);
                fleet.queries.holdNoMore();
                CompletableFuture<Integer> call =
                        fleet.herd(1, shop -> shop.price(id)).get(0);
                release.run();
                return call.join();
            });
            assertThat(here.price(id)).isEqualTo(150);
            here.change(id, 200);
            return other;
        });

        assertThat(waiter.join()).isIn(100, 200);
    }

    @Test
    void aPutThatASavepointUndidIsNotKept() {
        TransactionTemplate nested = fleet.a.transaction();
        nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

        fleet.a.transaction().executeWithoutResult(outer -> {
            nested.executeWithoutResult(inner -> {
                here.save(id, 200);
                inner.setRollbackOnly();
            });
            assertThat(here.price(id)).isEqualTo(100);
        });

        assertThat(there.price(id)).isEqualTo(100);
    }

    @Test
    void aNewTransactionInsideAnotherDoesNotSeeItsPut() {
        TransactionTemplate separate = fleet.a.transaction();
        separate.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        fleet.a.transaction().executeWithoutResult(outer -> {
            here.save(id, 200);
            separate.executeWithoutResult(inner -> assertThat(here.price(id)).isEqualTo(100));
            assertThat(here.price(id)).isEqualTo(200);
        });

        assertThat(here.price(id)).isEqualTo(200);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSnapshotFromBeforeAnEvictionIsNotKept(boolean readOnly) {
        TransactionTemplate snapshot = fleet.a.transaction();
        snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
        snapshot.setReadOnly(readOnly);

        snapshot.executeWithoutResult(status -> {
            fleet.a.jdbc().queryForList("SELECT count(*) FROM item");
            changeOutside(200);
            assertThat(here.price(id)).isEqualTo(100);
        });

        assertThat(there.price(id)).isEqualTo(200);
        assertThat(here.price(id)).isEqualTo(200);
    }

    @Test
    void aTransactionLoadsAKeyOnceAndThenHearsOfItsEviction() {
        fleet.a.transaction().executeWithoutResult(status -> {
            here.price(id);
            here.price(id);
            assertThat(fleet.queries.count(id)).isEqualTo(1);

            changeOutside(200);
            Eventually.until(() -> here.price(id) == 200);
        });
    }

    @Test
    void aLongTransactionGivesUpItsLeaseAndSharesItsValueAtTheCommit() {
        Engine<?> prices = Engines.of(fleet.b.cache("prices"));

        fleet.b.transaction().executeWithoutResult(status -> {
            there.price(id);
            Eventually.until(() -> !prices.inspect(String.valueOf(id)).leased());
        });

        assertThat(here.price(id)).isEqualTo(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    @Test
    void aTransactionThatFollowsAnEvictionFillsTheKey() {
        for (int round = 1; round <= 20; round++) {
            there.evict(id);
            there.priceInReadOnlyTransaction(id);
            there.priceInReadOnlyTransaction(id);

            assertThat(fleet.queries.count(id)).isEqualTo(round);
        }
    }

    @Test
    void aHerdInReadOnlyTransactionsRunsASlowQueryOnce() {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> herd =
                fleet.herd(8, shop -> fleet.of(shop).readOnlyTransaction().execute(status -> shop.price(id)));
        fleet.keepWaiting(herd, Duration.ofSeconds(10));
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    /** T1 commits 200, T2 commits and puts 300, and only then does T1 come to its put. */
    @Test
    void theEarlierOfTwoRacingPutsDoesNotWin() {
        fleet.a.transaction().executeWithoutResult(status -> {
            here.save(id, 200);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCompletion() {
                    // Commits under Spring's feet, to open the gap between the commit and its callbacks.
                    fleet.a.jdbc().execute("COMMIT");
                    Fleet.inBackground(() -> there.save(id, 300)).join();
                }
            });
        });

        assertThat(here.price(id)).isEqualTo(300);
    }

    /** With the caching advice outside, the put comes after the commit. */
    @Test
    void theEarlierOfTwoRacingPutsDoesNotWinAfterItsOwnTransaction() {
        here.saveThen(
                id, 200, () -> Fleet.inBackground(() -> there.save(id, 300)).join());

        assertThat(here.price(id)).isEqualTo(300);
    }

    /** Redis is told the value's age, which is out of date by as long as the put takes to get there. */
    @Test
    void theEarlierOfTwoRacingPutsDoesNotWinByArrivingLate() {
        here.saveThen(id, 200, () -> {
            Fleet.inBackground(() -> there.save(id, 300)).join();
            fleet.network.freeze();
            var unused = CompletableFuture.runAsync(
                    fleet.network::heal, CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS));
        });

        assertThat(here.price(id)).isEqualTo(300);
    }

    /** E1. */
    @Test
    void aPutOfWhatATransactionReadBeforeAnEvictionIsNotKept() {
        fleet.a.transaction().executeWithoutResult(status -> {
            assertThat(here.reload(id)).isEqualTo(100);
            changeOutside(300);
        });

        assertThat(here.price(id)).isEqualTo(300);
        assertThat(there.price(id)).isEqualTo(300);
    }

    @Test
    void aTransactionStopsReadingItsOwnPutWhenAnotherEvictsTheKey() {
        fleet.a.transaction().executeWithoutResult(status -> {
            here.reload(id);
            changeOutside(300);

            Eventually.until(() -> here.price(id) == 300);
        });
    }

    /** E2. The instance that puts does not hear of the clear until afterwards. */
    @Test
    void aPutThatAClearOvertakesIsNotKept() {
        fleet.network.loseMessages();
        try {
            here.saveThen(id, 200, () -> {
                fleet.setPrice(id, 300);
                there.evictAll();
            });

            assertThat(there.price(id)).isEqualTo(300);
            Eventually.until(() -> here.price(id) == 300);
        } finally {
            fleet.heal();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionThatClearsAndRefillsKeepsItsPutsUnlessAnotherHasClearedToo(boolean rival) {
        fleet.a.transaction().executeWithoutResult(status -> {
            fleet.a.cache("bulk").clear();
            fleet.a.cache("bulk").put(id, "refilled");
            if (rival) {
                CompletableFuture.runAsync(fleet.b.cache("bulk")::clear, Fleet.THREADS)
                        .join();
            }
        });

        assertThat(fleet.a.cache("bulk").get(id, String.class)).isEqualTo(rival ? null : "refilled");
    }

    /** Each pair of calls is a get that misses and a put, as code without annotations makes them. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void overlappingTransactionsThatMissAndPutFillTheKey(boolean readOnly) {
        inOverlappingTransactions(readOnly, 100, readOnly ? 101 : 100);

        assertThat(fleet.a.cache("things").get(id, Integer.class)).isEqualTo(100);
    }

    @Test
    void overlappingTransactionsThatMissAndPutDifferentValuesKeepNeither() {
        inOverlappingTransactions(false, 100, 200);

        assertThat(fleet.a.cache("things").get(id)).isNull();
        Eventually.until(() -> fleet.b.cache("things").get(id) == null);
    }

    private void inOverlappingTransactions(boolean readOnly, int firstToCommit, int second) {
        BiConsumer<Fleet.Instance, Supplier<Integer>> missAndPut =
                (instance, load) -> (readOnly ? instance.readOnlyTransaction() : instance.transaction())
                        .executeWithoutResult(status -> {
                            assertThat(instance.cache("things").get(id)).isNull();
                            instance.cache("things").put(id, load.get());
                        });
        missAndPut.accept(fleet.a, () -> {
            CompletableFuture.runAsync(() -> missAndPut.accept(fleet.b, () -> firstToCommit), Fleet.THREADS)
                    .join();
            return second;
        });
    }

    /** E4. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTransactionHearsOfAnEvictionAlthoughTheNearCacheDropsTheKey(boolean droppedFirst) {
        String later = fleet.item();
        fleet.a.transaction().executeWithoutResult(status -> {
            assertThat(here.price(id)).isEqualTo(100);
            if (droppedFirst) {
                Engines.dropEveryKey(fleet.a.engine("prices"));
            }
            outside(here, later);
            changeOutside(200);
            // Messages arrive in order, so the first eviction has been heard when this one has.
            CompletableFuture.runAsync(() -> there.evict(later), Fleet.THREADS).join();
            Eventually.until(() -> fleet.a.engine("prices").inspect(later).near() == null);
            Engines.dropEveryKey(fleet.a.engine("prices"));

            assertThat(here.price(id)).isEqualTo(200);
        });
    }

    /** E5. */
    @ParameterizedTest
    @CsvSource({"true, unannounced", "false, unannounced", "true, evict"})
    void whatIsLoadedInsideAnotherManagersTransactionWaitsForTheOuterCommit(boolean readOnly, String write) {
        TransactionTemplate audit = new TransactionTemplate(
                fleet.a.context().getBean("auditTransactions", PlatformTransactionManager.class));
        audit.setReadOnly(readOnly);
        String untouched = fleet.item();
        if (write.equals("evict")) {
            here.price(id);
        }

        fleet.a.transaction().executeWithoutResult(status -> {
            write(write, 200);
            audit.executeWithoutResult(inner -> assertThat(here.price(id)).isEqualTo(200));
            assertThat(outside(there)).isEqualTo(100);
            status.setRollbackOnly();
        });
        fleet.a.transaction().execute(status -> audit.execute(inner -> here.price(untouched)));

        assertThat(here.price(id)).isEqualTo(100);
        assertThat(there.price(untouched)).isEqualTo(100);
        assertThat(fleet.queries.count(untouched)).isEqualTo(1);
    }

    /** E6. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPutIfAbsentInATransactionWinsAtOnceAndARollbackEvictsIt(boolean commit) {
        fleet.a.transaction().executeWithoutResult(status -> {
            assertThat(fleet.a.cache("things").putIfAbsent(id, "first")).isNull();

            assertThat(Fleet.inBackground(() -> fleet.b.cache("things").putIfAbsent(id, "second"))
                            .join())
                    .isEqualTo(new SimpleValueWrapper("first"));
            if (!commit) {
                status.setRollbackOnly();
            }
        });

        assertThat(fleet.a.cache("things").get(id, String.class)).isEqualTo(commit ? "first" : null);
    }

    /** E13. */
    @Test
    void withoutRedisTheTransactionsThatFollowAnEvictionLoadOnceAndAnEarlierOneSharesNothing() {
        String other = fleet.item();
        here.price(id);
        fleet.network.cut();
        try {
            here.evict(id);
            for (int i = 0; i < 3; i++) {
                fleet.a.transaction().execute(status -> here.price(id));
            }
            assertThat(fleet.queries.count(id)).isEqualTo(2);

            TransactionTemplate snapshot = fleet.a.readOnlyTransaction();
            snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);
            snapshot.executeWithoutResult(status -> {
                fleet.a.jdbc().queryForList("SELECT count(*) FROM item");
                CompletableFuture.runAsync(() -> here.change(other, 200), Fleet.THREADS)
                        .join();
                Engines.dropEveryKey(fleet.a.engine("prices"));
                assertThat(here.price(other)).isEqualTo(100);
            });
            assertThat(here.price(other)).isEqualTo(200);
        } finally {
            fleet.heal();
        }
    }

    private void write(String how, int price) {
        switch (how) {
            case "evict" -> here.change(id, price);
            case "put" -> here.save(id, price);
            default -> fleet.a.jdbc().update("UPDATE item SET price = ? WHERE id = ?", price, id);
        }
        if (how.equals("clear")) {
            here.evictAll();
        }
    }

    private Integer outside(Shop shop) {
        return outside(shop, id);
    }

    private static Integer outside(Shop shop, String item) {
        return Fleet.inBackground(() -> shop.price(item)).join();
    }

    private void changeOutside(int price) {
        CompletableFuture.runAsync(() -> there.change(id, price), Fleet.THREADS).join();
    }
}
