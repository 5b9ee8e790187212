package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.CorralApplication;
import corral.lab.load.Figures;
import corral.support.Catalog;
import corral.support.Eventually;
import corral.support.Haproxy;
import corral.support.Ports;
import corral.support.Programs;
import corral.support.RedisServer;
import corral.support.ServiceProcess;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three real processes behind the shipped HAProxy configuration, replaced one at a time under load. */
@Tag("slow")
class RollingRestartTest {

    @AutoClose
    private final Catalog catalog = new Catalog();

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    private final List<ServiceProcess> fleet = new ArrayList<>();

    @AfterEach
    void stop() {
        fleet.forEach(ServiceProcess::close);
    }

    @Test
    void noRequestFailsOrWaitsAndOnlyANewEntryVersionCostsQueries() throws Exception {
        Programs.require("haproxy");
        List<String> regions = catalog.newRegions(20);
        for (int i = 0; i < 3; i++) {
            fleet.add(start(Ports.free(), Ports.free(), "--pricing.cache.strategy=lock"));
        }
        fleet.forEach(ServiceProcess::awaitReady);

        try (Haproxy proxy = Haproxy.start(fleet);
                SteadyLoad load = new SteadyLoad(List.of(proxy.port()), regions)) {
            catalog.resetCount();
            roll(load, "--pricing.cache.strategy=layered");
            assertThat(catalog.queries()).as("for a new strategy").isZero();

            roll(load, "--pricing.cache.entry-version=2");
            assertThat(catalog.queries()).as("for a new entry version").isEqualTo(regions.size());

            Figures clients = load.stop();
            assertThat(clients.errors()).isEmpty();
            assertThat(clients.waited()).isZero();
        }
    }

    private void roll(SteadyLoad load, String setting) {
        for (int i = 0; i < fleet.size(); i++) {
            ServiceProcess old = fleet.get(i);
            load.awaitMore(50);
            old.terminate();
            old.child().awaitExit();
            old.close();

            fleet.set(i, start(old.port(), old.managementPort(), setting));
            ServiceProcess next = fleet.get(i).awaitReady();
            Eventually.until(() -> {
                load.awaitMore(20);
                return next.metric("pricing_cache_requests_seconds_count") > 0;
            });
        }
    }

    private ServiceProcess start(int port, int managementPort, String setting) {
        List<String> arguments = new ArrayList<>(catalog.database().arguments());
        arguments.addAll(redis.arguments());
        // Nothing expires meanwhile, so every query is the deploy's doing.
        arguments.addAll(List.of("--pricing.cache.ttl=1h", setting));
        return ServiceProcess.start(
                CorralApplication.class, ServiceProcess.QUICK_START, port, managementPort, arguments);
    }
}
