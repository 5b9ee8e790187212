package corral.production;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import com.google.common.base.Stopwatch;
import corral.lab.load.Figures;
import corral.support.Catalog;
import corral.support.Eventually;
import corral.support.Instance;
import corral.support.Service;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The primary is killed under load, with a password on every node. */
class FailoverTest {

    @AutoClose
    private final Catalog catalog = new Catalog();

    static Stream<Named<Supplier<Topology>>> topologies() {
        return Stream.of(named("Sentinel", Sentinel::new), named("Cluster", Cluster::new));
    }

    @ParameterizedTest
    @MethodSource("topologies")
    void noRequestFailsQueriesStayBoundedAndEverythingWorksAgain(Supplier<Topology> topology) throws Exception {
        // Enough to reach every shard of a Cluster.
        List<String> regions = catalog.newRegions(9);
        try (Topology redis = topology.get();
                Instance a = instance(redis).start();
                Instance b = instance(redis).start()) {
            regions.forEach(region -> List.of(a, b).forEach(instance -> instance.get(region)));
            catalog.resetCount();
            Stopwatch time = Stopwatch.createStarted();
            Node successor;
            Figures clients;

            try (SteadyLoad load = new SteadyLoad(List.of(a.port(), b.port()), regions)) {
                load.awaitMore(100);
                successor = redis.failOver(regions.get(0));
                // A replica runs no scripts, so these are the fleet's, on their new primary.
                Eventually.until(() -> successor.admin().calls("evalsha") > 10);
                load.awaitMore(100);
                clients = load.stop();
            }

            assertThat(clients.errors()).isEmpty();
            assertThat(clients.waited()).isZero();
            // At worst each instance refreshes for itself, 1.3 times per TTL of one second.
            assertThat(catalog.queries()).isLessThan((long)
                    (2 * regions.size() * 1.3 * (time.elapsed().toSeconds() + 2)));
            Stream.of(a, b).forEach(instance -> instance.set("{\"ttl\":\"10m\"}"));
            Eventually.until(
                    () -> Stream.of(a, b).allMatch(each -> each.health("redis").equals("ok")));
            assertInvalidationsReach(a, b, regions, 2);
            assertInvalidationsReach(b, a, regions, 3);
            assertOneQueryServesBoth(a, b, regions.get(0), successor);
            assertInvalidatingAllReaches(a, b, regions);
        }
    }

    private void assertInvalidationsReach(Service from, Service to, List<String> regions, int price) {
        for (String region : regions) {
            catalog.reprice(region, price);
            Eventually.until(() -> from.invalidate(region).status() == 204);
        }
        // Promise 29.
        regions.forEach(region -> assertThat(to.get(region).price()).isEqualTo(price));
    }

    /** Promise 19, across every shard. */
    private void assertInvalidatingAllReaches(Service from, Service to, List<String> regions) {
        regions.forEach(region -> catalog.reprice(region, 5));
        assertThat(from.invalidate("*").status()).isEqualTo(204);
        regions.forEach(region -> assertThat(to.get(region).price()).isEqualTo(5));
    }

    private void assertOneQueryServesBoth(Service a, Service b, String region, Node primary) {
        catalog.reprice(region, 4);
        catalog.resetCount();
        catalog.closeGate();
        a.invalidate(region);
        b.invalidate(region);
        var leader = b.getLater(region);
        catalog.awaitQueries(1);
        assertThat(primary.admin().lease(region)).isNotNull();
        long tries = primary.admin().calls("pttl");
        var waiter = a.getLater(region);
        Eventually.until(() -> primary.admin().calls("pttl") > tries);

        catalog.openGate();

        assertThat(leader.join().price()).isEqualTo(4);
        assertThat(waiter.join().cacheStatus()).endsWith("collapsed");
        assertThat(catalog.queries()).isEqualTo(1);
    }

    private Instance instance(Topology redis) {
        return new Instance()
                .with(catalog.database().arguments())
                .with(redis.arguments())
                .with("--pricing.cache.ttl=1s");
    }
}
