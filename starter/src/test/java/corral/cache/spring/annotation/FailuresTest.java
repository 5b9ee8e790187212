package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.UnavailableException;
import corral.support.Engines;
import corral.support.Eventually;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.MissingResourceException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import reactor.core.publisher.Mono;

/** A6 and A13: the method fails, or Redis does. */
class FailuresTest {

    private final RuntimeException outage = new DataAccessResourceFailureException("The database is away");
    private final RuntimeException refusal = new SecurityException("Not allowed");

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();
    private final Shop here = fleet.a.shop();
    private final Shop there = fleet.b.shop();

    @Test
    void theCallerGetsTheVeryExceptionAndTheLeaseIsFreed() {
        failWith(refusal);
        assertThatThrownBy(() -> here.price(id)).isSameAs(refusal);
        assertThatThrownBy(() -> there.priceInTransaction(id)).isSameAs(refusal);
        failWith(outage);
        assertThatThrownBy(() -> here.syncPrice(id)).isSameAs(outage);
        assertThatThrownBy(() -> there.priceInTransaction(id)).isSameAs(outage);
        assertThatThrownBy(() -> here.checked(id)).isExactlyInstanceOf(IOException.class);

        fleet.queries.reset();
        assertThat(here.price(id)).isEqualTo(100);
    }

    @Test
    void oneCallersRefusalIsNotGivenToThoseWhoWait() {
        CompletableFuture<Object> verdict = new CompletableFuture<>();
        CountDownLatch running = new CountDownLatch(1);
        CompletableFuture<Object> refused = Fleet.inBackground(() -> here.thing(id, () -> {
            running.countDown();
            verdict.join();
            throw refusal;
        }));
        Eventually.until(() -> running.getCount() == 0);

        List<CompletableFuture<Object>> others = fleet.herd(4, shop -> shop.thing(id, () -> "allowed"));
        verdict.complete("no");

        assertThatThrownBy(refused::join).cause().isSameAs(refusal);
        assertThat(Fleet.results(others)).containsOnly("allowed");
    }

    /** E8. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void aKeyIsStillProtectedAfterItsLoadsHaveThrown(int failures) {
        failWith(new IllegalStateException("Not yet"));
        for (int i = 0; i < failures; i++) {
            assertThatThrownBy(() -> here.price(id)).hasMessage("Not yet");
        }
        // A load that throws frees its lease without waiting for Redis.
        Eventually.until(() -> !fleet.a.engine("prices").inspect(id).leased());
        fleet.queries.reset();

        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> herd = fleet.herd(16, shop -> shop.price(id));
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(failures + 1);
    }

    /** E8. */
    @Test
    void aKeyIsStillProtectedAfterARefreshInTheBackgroundWasRefused() {
        here.report(id);
        fleet.advance(Duration.ofMinutes(9));
        failWith(refusal);
        here.report(id);
        Eventually.until(() -> fleet.queries.count(id) == 2
                && !fleet.a.engine("reports").inspect(id).loadingHere());
        fleet.queries.reset();
        fleet.a.cache("reports").evict(id);

        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> herd =
                fleet.herd(8, shop -> here.report(id).price());
        release.run();

        assertThat(Fleet.results(herd)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(3);
    }

    @Test
    void theWaitersOfALoadThatThrowsShareTheNextAndAfterThatStopQueueing() {
        Semaphore mayThrow = new Semaphore(0);
        AtomicInteger running = new AtomicInteger();
        List<CompletableFuture<Object>> calls = IntStream.range(0, 8)
                .mapToObj(i -> Fleet.inBackground(() -> here.thing(id, () -> {
                    running.incrementAndGet();
                    mayThrow.acquireUninterruptibly();
                    throw new IllegalArgumentException("For caller " + i);
                })))
                .toList();
        Eventually.until(() -> running.get() == 1 && fleet.a.clock().waiters() == 7);

        mayThrow.release();
        Eventually.until(() -> running.get() >= 2);
        fleet.a.clock().forgetWaiters();
        Eventually.until(() -> {
            fleet.advance(Duration.ZERO);
            return running.get() + fleet.a.clock().waiters() >= 8;
        });
        assertThat(running).hasValue(2);
        mayThrow.release();
        Eventually.until(() -> running.get() == 8);
        mayThrow.release(6);

        for (int i = 0; i < 8; i++) {
            assertThatThrownBy(calls.get(i)::join).hasRootCauseMessage("For caller " + i);
        }
    }

    /** The leases are those of an instance whose callers each throw, and hand the lease straight to the next. */
    @Test
    void aCallerDoesNotQueueForEverBehindAnotherInstancesFailingLoads() {
        String lease = "corral:things:{" + id + "}:lease:shop";
        fleet.a.redis().opsForValue().set(lease, "first-retry", Duration.ofMinutes(1));
        CompletableFuture<Object> call =
                fleet.herd(1, shop -> shop.thing(id, () -> "its own")).get(0);
        assertThat(call).isNotDone();

        fleet.a.redis().opsForValue().set(lease, "second-retry", Duration.ofMinutes(1));

        assertThat(call.join()).isEqualTo("its own");
    }

    @Test
    void aLeaseSaysThatTheLastLoadThrew() {
        assertThatThrownBy(() -> here.thing(id, () -> {
                    throw refusal;
                }))
                .isSameAs(refusal);

        assertThat(here.thing(id, () -> fleet.a.redis().opsForValue().get("corral:things:{" + id + "}:lease:shop")))
                .asString()
                .contains("-retry");
    }

    /** E11. */
    @Test
    void anHttpClientsServerErrorOrATypeThatTheHostNamesEarnsAStaleAnswer() {
        RuntimeException unavailable = WebClientResponseException.create(503, "", new HttpHeaders(), null, null);
        for (RuntimeException failure : List.of(unavailable, new MissingResourceException("", "", ""))) {
            String key = fleet.item();
            here.remote(key, Mono.just("the last reply")).block();
            fleet.advance(Duration.ofMinutes(11));

            assertThat(here.remote(key, Mono.error(failure)).block()).isEqualTo("the last reply");
        }
    }

    @Test
    void onlyAnOutageEarnsAStaleAnswerAndOnlyWhereTheHostOptedIn() {
        String plain = fleet.item();
        there.sturdyPrice(id);
        there.price(plain);
        fleet.advance(Duration.ofMinutes(11));

        failWith(refusal);
        assertThatThrownBy(() -> there.sturdyPrice(id)).isSameAs(refusal);
        failWith(outage);
        assertThat(there.sturdyPrice(id)).isEqualTo(100);
        assertThatThrownBy(() -> there.price(plain)).isSameAs(outage);
    }

    @Test
    void aFailedEarlyRefreshDoesNotCostTheCallerAFreshValue() {
        here.price(id);
        fleet.advance(Duration.ofMinutes(9));
        failWith(new IllegalStateException("Too many requests"));

        assertThat(here.price(id)).isEqualTo(100);
        assertThat(fleet.queries.count(id)).isEqualTo(2);
    }

    @Test
    void onlyOutagesOpenABreakerThatTheHostHasSet() {
        failWith(refusal);
        for (int key = 0; key < 5; key++) {
            String name = id + key;
            assertThatThrownBy(() -> here.sturdyPrice(name)).isSameAs(refusal);
        }
        failWith(outage);
        for (int key = 0; key < 3; key++) {
            String name = id + key;
            assertThatThrownBy(() -> here.sturdyPrice(name)).isSameAs(outage);
        }

        assertThatThrownBy(() -> here.sturdyPrice(id)).isInstanceOf(UnavailableException.class);
        assertThat(fleet.queries.count(id)).isZero();
    }

    @Test
    void aFullLimiterRefusesACallOnlyWhereTheHostHasAskedForThat() {
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> first = Fleet.inBackground(() -> here.narrowPrice(id));
        CompletableFuture<Integer> strict = Fleet.inBackground(() ->
                fleet.a.cache("strict").get(id, () -> fleet.queries.price(fleet.a.jdbc(), id)));
        fleet.queries.awaitHeld(2);
        CompletableFuture<Integer> patient = Fleet.inBackground(() -> here.narrowPrice("no " + id));

        assertThatThrownBy(() -> fleet.a.cache("strict").get("another", () -> 1))
                .isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> fleet.a
                        .cache("strict")
                        .retrieve("another", CompletableFuture::new)
                        .join())
                .hasCauseInstanceOf(UnavailableException.class);
        assertThat(patient).isNotDone();
        release.run();
        assertThat(Fleet.results(List.of(first, strict, patient))).containsExactly(100, 100, null);
    }

    @Test
    void theDefaultBreakerFailsNoCall() {
        for (int key = 0; key < 60; key++) {
            String name = id + key;
            assertThatThrownBy(() -> fleet.a.cache("breaking").get(name, () -> {
                        throw outage;
                    }))
                    .cause()
                    .isSameAs(outage);
        }

        assertThat(Engines.of(fleet.a.cache("breaking")).vitals().breakerOpen()).isTrue();
        assertThat(fleet.a.cache("breaking").get(id, () -> "recovered")).isEqualTo("recovered");
    }

    @Test
    void anInterruptedWaiterRunsTheMethodItself() {
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> leader = Fleet.inBackground(() -> here.price(id));
        fleet.queries.awaitHeld(1);

        Integer own = Fleet.inBackground(() -> {
                    Thread.currentThread().interrupt();
                    return fleet.a.cache("prices").get(id, () -> Thread.interrupted() ? 7 : 0);
                })
                .join();

        assertThat(own).isEqualTo(7);
        release.run();
        assertThat(leader.join()).isEqualTo(100);
    }

    @Test
    void anErrorArrivesUnchangedAndFreesTheLease() {
        Error error = new AssertionError("The method broke");
        for (Shop shop : List.of(here, there)) {
            assertThatThrownBy(() -> shop.around(id, () -> {
                        throw error;
                    }))
                    .isSameAs(error);
        }

        assertThat(Fleet.inBackground(() -> here.price(id)).join()).isEqualTo(100);
    }

    @Test
    void anInterruptedThreadsEvictionReachesTheFleet() {
        here.price(id);
        there.price(id);
        fleet.setPrice(id, 200);

        Thread.currentThread().interrupt();
        try {
            here.evict(id);
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }

        assertThat(here.price(id)).isEqualTo(200);
        Eventually.until(() -> there.price(id) == 200);
        fleet.heal();
    }

    @Test
    void anEvictionWhileRedisIsAwayAppliesHereAtOnceAndThereLater() {
        here.price(id);
        there.price(id);
        fleet.network.cut();
        try {
            here.change(id, 200);

            assertThat(here.price(id)).isEqualTo(200);
            assertThat(here.price(id)).isEqualTo(200);
            assertThat(fleet.queries.count(id)).isEqualTo(2);
            assertThat(there.priceInTransaction(fleet.item())).isEqualTo(100);
            assertThat(there.mono(fleet.item()).block()).isEqualTo(100);
        } finally {
            fleet.heal();
        }
        Eventually.until(() -> there.price(id) == 200);
    }

    @Test
    void aTransactionThatHasChangedAKeyIsNotGivenTheOldValueWhenItsLoadFails() {
        here.price(id);
        fleet.a.transaction().executeWithoutResult(status -> {
            here.change(id, 200);
            failWith(outage);

            assertThatThrownBy(() -> here.price(id)).isSameAs(outage);
        });
    }

    @Test
    void putsAndEvictionsOfOneKeyDoNotDeadlockWhileRedisIsAway() {
        Cache cache = fleet.a.cache("contended");
        cache.put(id, 1);
        fleet.network.cut();
        try {
            List<CompletableFuture<Boolean>> writers = Stream.<Runnable>of(
                            () -> cache.put(id, 1), () -> cache.evict(id))
                    .map(write -> Fleet.inBackground(() -> {
                        IntStream.range(0, 20_000).forEach(i -> write.run());
                        return true;
                    }))
                    .toList();

            assertThat(Fleet.results(writers)).containsOnly(true);
        } finally {
            fleet.heal();
        }
    }

    private void failWith(RuntimeException failure) {
        fleet.queries.beforeEach(() -> {
            throw failure;
        });
    }
}
