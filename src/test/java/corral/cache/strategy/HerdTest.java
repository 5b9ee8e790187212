package corral.cache.strategy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import corral.support.Member;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sixty-four requests meet an expired key on two instances: what does Postgres pay, and who waits? */
class HerdTest extends FleetTest {

    private static final List<Member> PAIR = List.of(a, b);

    @ParameterizedTest
    @CsvSource({"ttl, 64", "xfetch, 64", "single-flight, 2", "lock, 1"})
    void everyoneWaitsAndTheMetricAgreesWithPostgres(String strategy, int queries) {
        set("{\"guard\":false}");
        use(strategy);
        warm();
        pass(UNTIL_STALE);
        double metric = sum("pricing_cache_recomputes_total");
        long completed = catalog.database().completedAggregates();
        catalog.closeGate();

        var requests = send(64, PAIR);
        // Each is either in the query, queueing for a connection, or waiting for another request.
        Eventually.until(() -> queries == 64
                ? catalog.queries() + sum("hikaricp_connections_pending") == 64
                : waitingRequests() >= 64 - queries && catalog.queries() == queries);
        catalog.openGate();

        assertThat(replies(requests)).allMatch(reply -> reply.price() == 1).noneMatch(Reply::isHit);
        assertThat(catalog.database().completedAggregates() - completed).isEqualTo(queries);
        assertThat(sum("pricing_cache_recomputes_total") - metric).isEqualTo(queries);
    }

    @Test
    void theGuardCutsTheHerdToItsLimitAndThePeakGaugeShowsIt() {
        use("ttl");
        catalog.closeGate();

        var requests = send(64, PAIR);
        Eventually.until(
                () -> requests.stream().filter(request -> request.isDone()).count() == 56);
        catalog.openGate();

        assertThat(replies(requests)).filteredOn(reply -> reply.status() == 200).hasSize(8);
        assertThat(catalog.queries()).isEqualTo(8);
        assertThat(sum("pricing_cache_recomputes_peak")).as("after the burst").isEqualTo(8);
        pass(UNTIL_STALE);
        assertThat(sum("pricing_cache_recomputes_peak")).isZero();
    }

    @Test
    void withTheGuardOffTheHerdQueuesForConnectionsPastTheGuardedWait() {
        set("{\"strategy\":\"ttl\",\"guard\":false}");
        catalog.closeGate();
        var requests = send(12, List.of(a));
        catalog.awaitQueries(10);

        await().during(Duration.ofMillis(1300)).until(() -> requests.stream().noneMatch(CompletableFuture::isDone));

        catalog.openGate();
        assertThat(replies(requests)).allMatch(reply -> reply.status() == 200);
    }

    private static double sum(String metric) {
        return PAIR.stream().mapToDouble(member -> member.metric(metric)).sum();
    }
}
