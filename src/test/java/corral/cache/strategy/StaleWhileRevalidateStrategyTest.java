package corral.cache.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.FleetTest;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StaleWhileRevalidateStrategyTest extends FleetTest {

    @BeforeEach
    void loadAValue() {
        use("stale-while-revalidate");
        warm();
        catalog.reprice(region, 2);
    }

    @Test
    void theOldValueIsServedWhileOneHolderRefreshes() {
        pass(UNTIL_STALE);
        catalog.closeGate();

        assertThat(replies(send(64, List.of(a, b)))).allSatisfy(reply -> {
            assertThat(reply.price()).isEqualTo(1);
            assertThat(reply.cacheStatus()).startsWith("corral; hit; ttl=-");
            assertThat(reply.header("Cache-Control")).endsWith(", stale-while-revalidate=30");
        });

        catalog.openGate();
        awaitPrice(2);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void pastTheWindowEveryoneWaits() {
        pass(UNTIL_TOO_STALE);
        catalog.closeGate();
        var requests = send(16, List.of(a, b));

        awaitWaiters(15);

        catalog.openGate();
        assertThat(replies(requests)).allMatch(reply -> reply.price() == 2);
    }

    @Test
    void eachRequestRetriesAFailingDatabase() {
        set("{\"guard\":false}");
        pass(UNTIL_STALE);
        catalog.failQueries(true);

        for (int i = 0; i < 10; i++) {
            assertThat(fleet.get(i % 2).get(region).price()).isEqualTo(1);
            settle();
        }

        assertThat(catalog.queries()).isEqualTo(10);
    }
}
