package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import corral.cache.spring.annotation.Fleet.Kind;
import corral.support.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each test does the same to both fleets. Spring's Redis cache shows the fault, and Corral does not. */
class SixFaultsTest {

    @ParameterizedTest
    @CsvSource({"SPRING_REDIS, 16", "CORRAL, 1"})
    void queriesForOneColdKey(Kind kind, int queries) {
        Fleet fleet = kind.fleet();
        String id = fleet.item();
        Runnable release = fleet.queries.hold();

        List<CompletableFuture<Integer>> calls = fleet.herd(16, shop -> shop.price(id));
        release.run();

        assertThat(Fleet.results(calls)).containsOnly(100);
        assertThat(fleet.queries.count(id)).isEqualTo(queries);
    }

    /** The TTL is real, because Redis keeps it. The first query is slow, so Corral starts the second early. */
    @ParameterizedTest
    @CsvSource({"SPRING_REDIS, 16", "CORRAL, 0"})
    void callersWhoWaitWhileAValueIsRenewed(Kind kind, int waiting) {
        Fleet fleet = kind.fleet();
        String id = fleet.item();
        fleet.queries.beforeEach(() -> Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(1300)));
        fleet.a.shop().briefPrice(id);
        fleet.queries.reset();
        Eventually.until(() -> fleet.b.cache("brief").get(id) != null);
        Runnable release = fleet.queries.hold();
        CompletableFuture<?> renewer = Fleet.inBackground(
                () -> Eventually.until(() -> fleet.a.shop().briefPrice(id), price -> fleet.queries.count(id) > 1));
        fleet.queries.awaitHeld(1);

        List<CompletableFuture<Integer>> calls = fleet.herd(16, shop -> shop.briefPrice(id));

        assertThat(calls).filteredOn(call -> !call.isDone()).hasSize(waiting);
        assertThat(fleet.queries.count(id)).isEqualTo(2 + waiting);
        release.run();
        assertThat(Fleet.results(calls)).containsOnly(100);
        renewer.join();
    }

    @ParameterizedTest
    @CsvSource({"SPRING_REDIS, false", "CORRAL, true"})
    void aCallEndsWhileRedisIsFrozen(Kind kind, boolean ends) {
        Fleet fleet = kind.fleet();
        String id = fleet.item();
        fleet.a.shop().price(fleet.item());
        fleet.network.freeze();
        try {
            CompletableFuture<Integer> call =
                    Fleet.inBackground(() -> fleet.a.shop().price(id));

            assertThat(call.completeOnTimeout(-1, 2500, TimeUnit.MILLISECONDS).join() == 100)
                    .isEqualTo(ends);
        } finally {
            fleet.heal();
        }
    }

    @ParameterizedTest
    @CsvSource({"SPRING_REDIS, 100", "CORRAL, 200"})
    void thePriceAfterAReadJustBeforeTheCommit(Kind kind, int price) {
        Fleet fleet = kind.fleet();
        String id = fleet.item();

        fleet.a.transaction().executeWithoutResult(status -> {
            fleet.a.shop().change(id, 200);
            settle(fleet.a);
            assertThat(Fleet.inBackground(() -> fleet.b.shop().price(id)).join())
                    .isEqualTo(100);
            settle(fleet.b);
        });

        assertThat(fleet.a.shop().price(id)).isEqualTo(price);
        Eventually.until(() -> fleet.b.shop().price(id) == price);
    }

    @ParameterizedTest
    @CsvSource({"SPRING_REDIS, 200", "CORRAL, 100"})
    void thePriceAfterARollback(Kind kind, int price) {
        Fleet fleet = kind.fleet();
        String id = fleet.item();

        fleet.a.transaction().executeWithoutResult(status -> {
            fleet.a.shop().save(id, 200);
            status.setRollbackOnly();
        });
        settle(fleet.a);

        assertThat(fleet.b.shop().price(id)).isEqualTo(price);
        assertThat(fleet.a.shop().price(id)).isEqualTo(price);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"SPRING_REDIS; a, b|c", "CORRAL; a|b, c"})
    void theAnswerForASecondKeyWithACommaInIt(Kind kind, String answer) {
        Fleet fleet = kind.fleet();
        assertThat(fleet.a.shop().pair("a, b", "c")).isEqualTo("a, b|c");
        settle(fleet.a);

        assertThat(fleet.b.shop().pair("a", "b, c")).isEqualTo(answer);
    }

    /** Spring's Redis cache does not wait for its writes. They go in order, so this waits for a later one. */
    private static void settle(Fleet.Instance instance) {
        String key = UUID.randomUUID().toString();
        Fleet.inBackground(() -> {
                    instance.cache("things").put(key, "");
                    return Eventually.until(() -> instance.cache("things").get(key), Objects::nonNull);
                })
                .join();
    }
}
