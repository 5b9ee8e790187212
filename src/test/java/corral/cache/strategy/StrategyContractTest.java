package corral.cache.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** What every strategy owes its users. A new strategy is tested here without being listed. */
@ParameterizedClass
@MethodSource("strategies")
class StrategyContractTest extends FleetTest {

    @Parameter
    String strategy;

    static Stream<String> strategies() {
        return a.actuator("pricecache").json().get("strategies").valueStream().map(JsonNode::asString);
    }

    @BeforeEach
    void select() {
        use(strategy);
    }

    @Test
    void oneInstancesMissIsTheOthersHit() {
        double counted = a.metric("pricing_cache_recomputes_total", '"' + strategy + '"', "miss", "success");

        Reply miss = a.get(region);
        Reply hit = b.get(region);

        assertThat(miss.cacheStatus()).isEqualTo("corral; fwd=uri-miss; stored");
        assertThat(hit.isHit()).isTrue();
        assertThat(hit.body()).isEqualTo(miss.body());
        assertThat(catalog.queries()).isEqualTo(1);
        assertThat(a.metric("pricing_cache_recomputes_total", '"' + strategy + '"', "miss", "success"))
                .isEqualTo(counted + 1);
    }

    @Test
    void aValuePastEveryWindowIsNeverServed() {
        warm();
        catalog.reprice(region, 2);

        pass(Duration.ofMinutes(7));

        assertThat(replies(send(3, fleet))).allMatch(reply -> reply.price() == 2);
    }

    @Test
    void everyWriteIsJittered() {
        set("{\"jitter\":0.5}");
        List<String> regions = catalog.newRegions(2);
        pass(Duration.ofSeconds(3));

        a.scheduler().alwaysDraw(0);
        assertThat(a.get(regions.get(0)).header("Cache-Control")).startsWith("max-age=30");
        a.scheduler().alwaysDraw(0.75);
        assertThat(a.get(regions.get(1)).header("Cache-Control")).startsWith("max-age=75");
    }

    @Test
    void anInvalidationHoldsAgainstAQueryInFlight() {
        var old = startQuery(a);
        catalog.reprice(region, 2);

        b.invalidate(region);
        catalog.openGate();
        old.join();

        assertThat(replies(send(3, fleet))).allMatch(reply -> reply.price() == 2);
    }

    @Test
    void aFailedQueryIsA503AndIsNotCached() {
        catalog.failQueries(true);
        assertThat(a.get(region).status()).isEqualTo(503);

        catalog.failQueries(false);

        Eventually.until(() -> {
            pass(Duration.ofSeconds(5));
            return b.get(region).status() == 200;
        });
    }

    @Test
    void aRegionThatIsGoneIsA404() {
        catalog.remove(region);

        assertThat(replies(send(3, fleet))).allMatch(reply -> reply.status() == 404);
    }

    @Test
    void anUnreadableEntryIsAMiss() {
        redis.commands().set(entryKey(region), "{}");

        assertThat(a.get(region).price()).isEqualTo(1);
        assertThat(b.get(region).isHit()).isTrue();
    }

    @Test
    void itAnswersWhileRedisIsCutFrozenOrFull() {
        a.redis().cut();
        b.redis().freeze();
        redis.fill();

        assertThat(replies(send(9, fleet))).allMatch(reply -> reply.price() == 1);
    }
}
