package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import corral.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A2, A3 and A11: one load for the fleet, early refresh and the fence, whatever the shape of the method. */
class OneLoadTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();

    static Stream<Named<BiFunction<Shop, String, Integer>>> shapes() {
        return Stream.of(
                Named.of("plain", Shop::price),
                Named.of("sync", Shop::syncPrice),
                Named.of("in a transaction", Shop::priceInTransaction),
                Named.of("in a read-only transaction", Shop::priceInReadOnlyTransaction),
                Named.of("in two caches", Shop::priceInTwoCaches),
                Named.of("beside a @CachePut", (shop, id) -> shop.priceOrForce(id, false)));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aHerdSharesOneLoadWhicheverInstanceLeads(BiFunction<Shop, String, Integer> price) {
        for (Fleet.Instance leader : List.of(fleet.a, fleet.b)) {
            String cold = fleet.item();
            Runnable release = fleet.queries.hold();
            CompletableFuture<Integer> first = Fleet.inBackground(() -> price.apply(leader.shop(), cold));
            fleet.queries.awaitHeld(1);

            List<CompletableFuture<Integer>> calls = fleet.herd(8, shop -> price.apply(shop, cold));
            release.run();

            assertThat(Fleet.results(calls)).containsOnly(first.join());
            assertThat(fleet.queries.count(cold)).isEqualTo(1);
        }
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void oneCallerRefreshesEarlyWhileTheRestGetThePresentValue(BiFunction<Shop, String, Integer> price) {
        assertThat(price.apply(fleet.a.shop(), id)).isEqualTo(price.apply(fleet.b.shop(), id));
        fleet.setPrice(id, 200);
        fleet.advance(Duration.ofMinutes(9));
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> refresher = Fleet.inBackground(() -> price.apply(fleet.b.shop(), id));
        fleet.queries.awaitHeld(1);

        assertThat(Fleet.results(fleet.herd(8, shop -> price.apply(shop, id)))).containsOnly(100);
        release.run();

        assertThat(refresher.join()).isEqualTo(200);
        Eventually.until(() -> price.apply(fleet.a.shop(), id) == 200);
        assertThat(fleet.queries.count(id)).isEqualTo(2);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aLoadThatAnEvictionOvertakesIsNotKept(BiFunction<Shop, String, Integer> price) {
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> slow = Fleet.inBackground(() -> price.apply(fleet.b.shop(), id));
        fleet.queries.awaitHeld(1);

        fleet.a.shop().change(id, 200);
        release.run();

        assertThat(slow.join()).isEqualTo(100);
        assertThat(fleet.a.shop().price(id)).isEqualTo(200);
        assertThat(fleet.b.shop().price(id)).isEqualTo(200);
    }

    @Test
    void aMissFillsEveryCacheOfTheMethod() {
        fleet.a.shop().priceInTwoCaches(id);

        assertThat(fleet.b.shop().backupPrice(id)).isEqualTo(100);
        assertThat(fleet.b.shop().price(id)).isEqualTo(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    @Test
    void aVetoedValueGoesToNoWaiter() {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> calls = fleet.herd(6, shop -> shop.priceUnlessHundred(id));
        release.run();

        assertThat(Fleet.results(calls)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(6);
    }

    @Test
    void aPutAndANullReachTheOtherInstance() {
        fleet.b.shop().price(id);
        fleet.a.shop().save(id, 200);
        Eventually.until(() -> fleet.b.shop().price(id) == 200);
        assertThat(fleet.queries.count(id)).isEqualTo(1);

        assertThat(fleet.a.shop().price("no " + id)).isNull();
        assertThat(fleet.b.shop().price("no " + id)).isNull();
        assertThat(fleet.queries.count("no " + id)).isEqualTo(1);
    }

    @Test
    void allEntriesReachesNearCachesAndLoadsInFlightWithoutAScan() {
        String loading = fleet.item();
        fleet.b.shop().price(id);
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> slow =
                Fleet.inBackground(() -> fleet.b.shop().price(loading));
        fleet.queries.awaitHeld(1);
        fleet.setPrice(id, 200);
        fleet.setPrice(loading, 200);
        List<String> scansBefore = scans();

        fleet.a.shop().evictAll();
        release.run();

        assertThat(slow.join()).isEqualTo(100);
        assertThat(fleet.a.shop().price(loading)).isEqualTo(200);
        Eventually.until(() -> fleet.b.shop().price(id) == 200 && fleet.b.shop().price(loading) == 200);
        assertThat(scans()).isEqualTo(scansBefore);
    }

    /** Each instance has its own books, so the second can only have this one from the cache. */
    @Test
    void aSpringDataRepositoryIsCached() {
        ShopApplication.Books here = fleet.a.bean(ShopApplication.Books.class);
        ShopApplication.Books there = fleet.b.bean(ShopApplication.Books.class);
        ShopApplication.Book book = here.save(new ShopApplication.Book(id, "First edition"));

        assertThat(here.findById(id)).contains(book);
        assertThat(there.findById(id)).contains(book);
        here.save(new ShopApplication.Book(id, "Second edition"));
        Eventually.until(() -> there.findById(id).isEmpty());
    }

    @Test
    void onePutIfAbsentWinsInTheFleet() {
        List<CompletableFuture<Boolean>> tries = IntStream.range(0, 8)
                .mapToObj(i -> Fleet.inBackground(
                        () -> (i % 2 == 0 ? fleet.a : fleet.b).cache("things").putIfAbsent(id, i) == null))
                .toList();

        assertThat(Fleet.results(tries)).containsOnlyOnce(true);
    }

    @Test
    void nestedCallsShareTheirCachesOnlyPermit() {
        String other = fleet.item();

        assertThat(fleet.a.shop().narrowTotal(id, other)).isEqualTo(200);
        assertThat(fleet.b.shop().narrowPrice(other)).isEqualTo(100);
        assertThat(fleet.queries.count(other)).isEqualTo(1);
        for (Shop shop : List.of(fleet.a.shop(), fleet.b.shop())) {
            assertThat(shop.narrowTotalInTransaction(fleet.item(), fleet.item()))
                    .isEqualTo(200);
            assertThat(shop.narrowMono(fleet.item(), fleet.item()).block()).isEqualTo(200);
        }
    }

    /** E12. */
    @Test
    void aCachesLimitHoldsForCallsFromInsideAnotherCachesLoads() {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Object>> calls = fleet.herd(8, any -> {
            String item = fleet.item();
            return fleet.a.shop().thing(item, () -> fleet.a.shop().narrowPrice(item));
        });

        assertThat(fleet.queries.held()).isEqualTo(1);
        release.run();
        assertThat(Fleet.results(calls)).containsOnly(100);
    }

    @Test
    void aMethodThatHandsItsOwnKeyToAnotherThreadEnds() {
        Shop shop = fleet.a.shop();
        CompletableFuture<Object> call = Fleet.inBackground(() -> shop.thing(
                id,
                () -> Fleet.inBackground(() -> shop.sameThing(id, () -> "inner"))
                        .join()));
        Eventually.until(() -> fleet.a.clock().waiters() > 0);
        fleet.advance(Duration.ofSeconds(2));

        assertThat(call.join()).isEqualTo("inner");
    }

    @Test
    void aNestedCallForTheSameKeyWaitsForNobody() {
        for (Fleet.Instance instance : List.of(fleet.a, fleet.b)) {
            String cold = fleet.item();
            Shop shop = instance.shop();
            instance.clock().forgetWaiters();

            assertThat(shop.around(cold, () -> shop.price(cold))).isEqualTo(100);

            assertThat(instance.clock().waiters()).isZero();
            assertThat(fleet.queries.count(cold)).isEqualTo(1);
        }
    }

    @Test
    void loadsThatNeedEachOthersKeysBothEnd() {
        String other = "other " + id;
        CountDownLatch bothHoldALease = new CountDownLatch(2);
        Function<List<Object>, CompletableFuture<Object>> cross = call -> Fleet.inBackground(() -> {
            Shop shop = (Shop) call.get(0);
            return shop.thing(call.get(1), () -> {
                bothHoldALease.countDown();
                Uninterruptibles.awaitUninterruptibly(bothHoldALease);
                return shop.thing(call.get(2), () -> "done");
            });
        });

        assertThat(Fleet.results(List.of(
                        cross.apply(List.of(fleet.a.shop(), id, other)),
                        cross.apply(List.of(fleet.b.shop(), other, id)))))
                .containsOnly("done");
    }

    private List<String> scans() {
        var commands = fleet.a
                .redis()
                .execute(connection -> connection.serverCommands().info("commandstats"), true);
        return Stream.of("scan", "keys")
                .map(command -> commands.getProperty("cmdstat_" + command, "never"))
                .toList();
    }
}
