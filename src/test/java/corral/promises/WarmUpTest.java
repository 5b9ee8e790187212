package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Catalog;
import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Instance;
import corral.support.Member;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Promise 13: start-up. */
class WarmUpTest extends FleetTest {

    @Test
    void promise13WarmUpComesBeforeReadinessGoesThroughTheLimiterAndReusesWhatTheFleetHas() {
        String cold = catalog.newRegion();
        warm();
        catalog.closeGate();
        try (Member joiner = newMember(Duration.ZERO)) {
            var starting = CompletableFuture.runAsync(() -> joiner.start(
                    "--pricing.cache.warm-up-timeout=20s", "--pricing.cache.regions=" + region + ", " + cold));
            try {
                catalog.awaitQueries(1);

                assertThat(joiner.isReady()).isFalse();
                assertThat(joiner.metric("pricing_cache_limiter_in_use")).isEqualTo(1);
            } finally {
                catalog.openGate();
                starting.join();
            }

            assertThat(joiner.isReady()).isTrue();
            joiner.redis().cut();
            assertThat(joiner.get(region).isHit()).isTrue();
            assertThat(joiner.get(cold).isHit()).isTrue();
            assertThat(catalog.queries()).isEqualTo(1);
        }
    }

    @Test
    void promise13WarmUpEndsAtItsTimeLimit() {
        catalog.closeGate();
        try (Member joiner = newMember(Duration.ZERO)) {
            joiner.start("--pricing.cache.warm-up-timeout=300ms", "--pricing.cache.regions=" + region);

            assertThat(joiner.isReady()).isTrue();
            Eventually.until(catalog::activeQueries, stillAtTheGate -> stillAtTheGate == 1);
            catalog.openGate();
        }
    }

    @Test
    void promise13AFailedWarmUpDoesNotStopTheServiceAndByDefaultItTakesEveryRegion() {
        try (Catalog small = new Catalog();
                Instance instance = new Instance()) {
            List<String> regions = small.newRegions(3);
            small.failQueries(true);

            instance.with(small.database().arguments())
                    .with(redisServer.arguments())
                    .with("--pricing.cache.warm-up-timeout=20s")
                    .start();

            assertThat(instance.isReady()).isTrue();
            assertThat(small.queries()).isEqualTo(3);
            small.failQueries(false);
            Eventually.until(() -> instance.get(regions.get(0)), reply -> reply.status() == 200);
        }
    }

    @Test
    void promise13AnInstanceThatHasNeverListedTheRegionsServesWhatTheFleetHasWithoutWaiting() {
        warm();
        try (Member joiner = newMember(Duration.ZERO).start()) {
            joiner.postgres().freeze();
            joiner.scheduler().forgetWaiters();

            assertThat(joiner.get(region).isHit()).isTrue();

            assertThat(joiner.scheduler().waitingRequests()).isZero();
            joiner.postgres().heal();
        }
    }
}
