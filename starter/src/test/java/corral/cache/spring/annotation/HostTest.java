package corral.cache.spring.annotation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Corral;
import corral.support.Eventually;
import corral.support.Http;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** A1, A12, A14 and A15: how the starter sits in a host. */
class HostTest {

    private final Fleet fleet = Fleet.Kind.CORRAL.fleet();
    private final String id = fleet.item();

    @Test
    void theDependencyAloneSharesTheCacheBetweenInstances() {
        assertThat(fleet.a.shop().price(id)).isEqualTo(100);
        assertThat(fleet.b.shop().price(id)).isEqualTo(100);

        assertThat(fleet.queries.count(id)).isEqualTo(1);
        assertThat(fleet.a.bean(CacheManager.class)).isInstanceOf(CorralCacheManager.class);
    }

    @Test
    void aWriteReachesACacheThatTheTypedApiHolds() {
        var typed = fleet.a.bean(Corral.class).cache("typed", String.class);
        Cache annotated = fleet.a.cache("typed");
        List<Runnable> writes = List.of(
                () -> annotated.evict("7"),
                () -> annotated.evict(7L),
                () -> annotated.evictIfPresent("7"),
                () -> annotated.put("7", 1),
                annotated::clear,
                annotated::invalidate,
                () -> fleet.a.transaction().executeWithoutResult(status -> {
                    annotated.evict("7");
                    typed.put("7", "read before the commit");
                }));
        for (Runnable write : writes) {
            typed.put("7", "old");
            write.run();

            assertThat(typed.get("7", key -> "new")).isEqualTo("new");
        }
    }

    @Test
    void theHostsOwnSlowCommandsStillWork() {
        fleet.a.shop().price(id);
        CompletableFuture<Object> statement = Fleet.inBackground(() ->
                fleet.b.shop().thing(id, () -> fleet.b.jdbc().queryForObject("SELECT 1 FROM pg_sleep(6)", int.class)));
        CompletableFuture<String> pop =
                Fleet.inBackground(() -> fleet.a.redis().opsForList().leftPop("queue " + id, Duration.ofSeconds(2)));

        assertThat(pop.join()).isNull();
        assertThat(fleet.a.shop().thing(id, () -> "did not wait")).isEqualTo(1);
        assertThat(statement.join()).isEqualTo(1);
    }

    @Test
    void theCacheWorksAgainAfterItsContextIsPaused() {
        String missed = fleet.item();
        fleet.b.shop().price(id);
        fleet.b.shop().price(missed);

        fleet.b.context().stop();
        fleet.a.shop().change(missed, 200);
        fleet.b.context().start();
        fleet.b.context().pause();
        fleet.b.context().restart();
        fleet.heal();

        Eventually.until(() -> fleet.b.shop().price(missed) == 200);
        fleet.a.shop().save(id, 300);
        Eventually.until(() -> fleet.b.shop().price(id) == 300);
        assertThat(fleet.queries.count(id)).isEqualTo(1);
    }

    @Test
    void anOperatorSeesACacheThatWasMadeAfterStartUp() {
        int port = fleet.a.context().getEnvironment().getRequiredProperty("local.server.port", Integer.class);
        Cache late = fleet.a.cache("late");
        for (int i = 0; i < 3; i++) {
            late.get(id, () -> "value");
        }
        Function<String, Integer> meter = query -> Http.get(port, "/actuator/metrics/" + query + "tag=cache:late")
                .json()
                .at("/measurements/0/value")
                .asInt();

        assertThat(meter.apply("cache.gets?tag=result:hit&")).isEqualTo(2);
        assertThat(meter.apply("cache.gets?tag=result:miss&")).isEqualTo(1);
        assertThat(meter.apply("cache.puts?")).isEqualTo(1);
        assertThat(meter.apply("cache.size?")).isEqualTo(1);
        assertThat(meter.apply("cache.evictions?")).isZero();
        assertThat(meter.apply("corral.cache.recomputes?")).isEqualTo(1);
        assertThat(Http.get(port, "/actuator/caches").body()).contains("\"late\"");
        assertThat(Http.get(port, "/actuator/corral/late").json().at("/ttl").asString())
                .isEqualTo("10m");

        assertThat(fleet.b.cache("late").get(id, String.class)).isEqualTo("value");
        assertThat(Http.send("DELETE", port, "/actuator/caches/late", "").join().status())
                .isEqualTo(204);
        Eventually.until(() -> fleet.b.cache("late").get(id) == null);
    }

    @Test
    void theTypedApisHitsAreCountedToo() {
        var typed = fleet.a.bean(Corral.class).cache("counted", String.class);
        for (int i = 0; i < 3; i++) {
            typed.get(id, key -> "value");
        }

        assertThat(fleet.a
                        .bean(MeterRegistry.class)
                        .get("cache.gets")
                        .tags("cache", "counted", "result", "hit")
                        .functionCounter()
                        .count())
                .isEqualTo(2);
    }

    @Test
    void aLoadAndAWaitAreObservedAndAHitIsNot() {
        List<String> leader = fleet.a.bean(ShopApplication.Observed.class).names;
        List<String> waiter = fleet.b.bean(ShopApplication.Observed.class).names;
        leader.clear();
        waiter.clear();
        Runnable release = fleet.queries.hold();
        CompletableFuture<Integer> first =
                Fleet.inBackground(() -> fleet.a.shop().price(id));
        fleet.queries.awaitHeld(1);
        CompletableFuture<Integer> second =
                Fleet.inBackground(() -> fleet.b.shop().price(id));
        Eventually.until(() -> !waiter.isEmpty());
        release.run();
        Fleet.results(List.of(first, second));

        fleet.a.shop().price(id);

        assertThat(leader).containsExactly("corral.load prices");
        assertThat(waiter).containsOnly("corral.wait prices");
    }
}
