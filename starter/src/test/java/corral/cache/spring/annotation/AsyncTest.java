package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.support.Eventually;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A4. The tests make their calls on their own thread while a query or Redis is held, so blocking would show. */
class AsyncTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();
    private final Shop here = fleet.a.shop();
    private final Shop there = fleet.b.shop();

    static Stream<Named<BiFunction<Shop, String, CompletableFuture<Integer>>>> shapes() {
        return Stream.of(
                Named.of("future", Shop::future),
                Named.of("mono", (shop, id) -> shop.mono(id).toFuture()),
                Named.of("sync mono", (shop, id) -> shop.syncMono(id).toFuture()),
                Named.of("flux", (shop, id) -> shop.flux(id).skip(1).single().toFuture()));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aHerdSharesOneLoadAndWaitsWithoutThreads(BiFunction<Shop, String, CompletableFuture<Integer>> price) {
        Runnable release = fleet.queries.hold();
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 200)
                .mapToObj(i -> price.apply(i % 2 == 0 ? here : there, id))
                .toList();
        fleet.queries.awaitHeld(1);
        Eventually.until(() -> fleet.a.clock().timers() + fleet.b.clock().timers() >= 199);

        assertThat(calls).noneMatch(Future::isDone);
        assertThat(fleet.a.clock().waiters() + fleet.b.clock().waiters()).isZero();
        release.run();
        assertThat(Fleet.results(calls)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
        assertThat(price.apply(here, id)).isCompletedWithValue(100);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void oneCallRefreshesEarly(BiFunction<Shop, String, CompletableFuture<Integer>> price) {
        price.apply(here, id).join();
        fleet.setPrice(id, 200);
        fleet.advance(Duration.ofMinutes(9));
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> refresher = price.apply(here, id);
        fleet.queries.awaitHeld(1);

        assertThat(price.apply(here, id).join()).isEqualTo(100);
        assertThat(price.apply(there, id).join()).isEqualTo(100);
        release.run();
        assertThat(refresher.join()).isEqualTo(200);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aLoadThatAnEvictionOvertakesIsNotKept(BiFunction<Shop, String, CompletableFuture<Integer>> price) {
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> slow = price.apply(here, id);
        fleet.queries.awaitHeld(1);

        there.changeLater(id, 200).block();
        release.run();

        assertThat(slow.join()).isEqualTo(100);
        assertThat(price.apply(here, id).join()).isEqualTo(200);
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void aFailureArrivesUnchanged(BiFunction<Shop, String, CompletableFuture<Integer>> price) {
        RuntimeException refusal = new IllegalArgumentException("not valid");
        fleet.queries.beforeEach(() -> {
            throw refusal;
        });

        assertThatThrownBy(() -> price.apply(here, id).get()).cause().isSameAs(refusal);
    }

    @Test
    void neitherAReadNorAWriteWaitsForRedisOnTheCallingThread() {
        here.mono(fleet.item()).block();
        CompletableFuture<Void> redis = new CompletableFuture<>();
        fleet.network.beforeEachReply(redis::join);
        try {
            List<CompletableFuture<Integer>> calls = List.of(
                    here.future(id),
                    here.changeLater(fleet.item(), 1).toFuture(),
                    here.putLater(fleet.item(), 1).toFuture());

            assertThat(calls).noneMatch(Future::isDone);
            redis.complete(null);
            assertThat(Fleet.results(calls)).containsExactly(100, 1, 1);
        } finally {
            redis.complete(null);
            fleet.heal();
        }
    }

    @Test
    void theMethodHasItsInnerAdviceAndItsSubscribersContext() {
        here.mono(id).block();
        Flux<Object> context = Flux.deferContextual(view -> Flux.just(view.get("user"), Shop.TENANT.get()));
        Shop.TENANT.set("acme");
        try {
            assertThat(here.stream("context " + id, context)
                            .contextWrite(view -> view.put("user", "ann"))
                            .collectList()
                            .block())
                    .containsExactly("ann", "acme");
        } finally {
            Shop.TENANT.remove();
        }
        assertThat(fleet.a.bean(ShopApplication.Inner.class).seen).containsOnlyOnce(id);
    }

    @Test
    void aFluxStreamsAndIsKeptWholeAndUnchangedAlthoughItsSubscriberLeft() {
        CompletableFuture<Object> second = new CompletableFuture<>();
        Flux<Object> elements = Flux.concat(Mono.just(new ArrayList<>(List.of(1))), Mono.fromFuture(second));

        ((List<?>) here.stream(id, elements).blockFirst()).clear();
        second.complete(2);

        assertThat(there.stream(id, Flux.empty()).collectList().block()).containsExactly(List.of(1), 2);
    }

    @Test
    void aNestedCallForTheSameKeyDoesNotWaitForItself() {
        Flux<Object> inner = Flux.defer(() -> here.stream(id, Flux.just(1)));

        assertThat(here.stream(id, inner).blockLast(Duration.ofSeconds(10))).isEqualTo(1);
    }

    @Test
    void theMethodHasItsCallersTenantWhoeverSubscribes() {
        Shop.TENANT.set("acme");
        try {
            Mono<String> tenant = here.remote(id, Mono.fromCallable(Shop.TENANT::get));
            Shop.TENANT.set("globex");

            assertThat(tenant.block()).isEqualTo("acme");
        } finally {
            Shop.TENANT.remove();
        }
    }

    /** E3. */
    @Test
    void whatIsLoadedAfterTheCallerHasChangedItsArgumentIsNotKept() {
        Shop.Filter filter = new Shop.Filter();
        filter.id = id;
        Mono<String> first = here.filtered(filter);
        filter.id = "another";
        first.block();

        filter.id = id;
        assertThat(here.filtered(filter).block()).isEqualTo("for " + id);
        assertThat(fleet.b.cache("later").get(id, String.class)).isEqualTo("for " + id);
    }

    /** E15. Taking turns would need a round trip for each call, so five seconds at the least. */
    @Test
    void callsForAKeyThatIsNeverKeptDoNotTakeTurns() {
        here.neverKept(fleet.item()).block();
        fleet.network.delay(Duration.ofMillis(100));
        try {
            assertThat(Flux.range(0, 50)
                            .flatMap(i -> here.neverKept(id))
                            .count()
                            .block(Duration.ofSeconds(4)))
                    .isEqualTo(50);
        } finally {
            fleet.heal();
        }
    }

    /** E16. */
    @Test
    void loadsThatAreUnderWayHoldNoThreadAndDoNotStarveAnotherCache() {
        CompletableFuture<Integer> reply = new CompletableFuture<>();
        AtomicInteger started = new AtomicInteger();
        List<CompletableFuture<Integer>> calls = new ArrayList<>();
        try {
            for (int i = 0; i < 2000; i++) {
                calls.add(fleet.a.cache("pending " + i % 2).retrieve(id + " " + i, () -> {
                    started.incrementAndGet();
                    return reply.copy();
                }));
            }
            Eventually.until(() -> started.get() == 2000);

            assertThat(here.mono(id).block()).isEqualTo(there.mono(id).block());
            assertThat(fleet.queries.count(id)).isEqualTo(1);
            assertThat(fleet.a.clock().waiters()).isZero();
        } finally {
            reply.complete(7);
        }
        assertThat(Fleet.results(calls)).containsOnly(7);
    }

    @Test
    void aLoadThatNeverEndsGivesBackItsLeaseAndItsPermitAtItsDeadline() {
        CompletableFuture<Boolean> started = new CompletableFuture<>();
        var unused = fleet.a.cache("narrow").retrieve(id, () -> {
            started.complete(true);
            return new CompletableFuture<>();
        });
        started.join();

        fleet.advance(Duration.ofSeconds(61));

        assertThat(Fleet.inBackground(() -> here.narrowPrice(id)).join()).isEqualTo(100);
        assertThat(fleet.a.engine("narrow").vitals().guard().limiter().inUse()).isZero();
    }

    @Test
    void aReactiveTransactionSharesNothingAndEvictsAgainWhenItEnds() {
        Mono<Integer> readerBeforeTheCommit =
                Mono.fromFuture(() -> Fleet.inBackground(() -> there.mono(id).block()));
        Mono<Integer> work =
                here.putLater(id, 200).then(readerBeforeTheCommit).doOnNext(seenByOthers -> fleet.setPrice(id, 200));

        assertThat(TransactionalOperator.create(new NoDatabase())
                        .transactional(work)
                        .block())
                .isEqualTo(100);

        assertThat(here.mono(id).block()).isEqualTo(200);
    }

    @SuppressWarnings("serial")
    private static final class NoDatabase extends AbstractReactiveTransactionManager {

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return this;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }
}
