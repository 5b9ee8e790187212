package corral.cache.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Member;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BackgroundStrategyTest extends FleetTest {

    @BeforeEach
    void select() {
        // Makes idle the regions that the shared set-up has just read.
        pass(Duration.ofMinutes(10));
        set("{\"strategy\":\"background\",\"jitter\":0}");
    }

    @Test
    void theTimerRefreshesOncePerFleetWithNobodyReading() {
        warm();
        catalog.reprice(region, 2);

        pass(Duration.ofMillis(59_700));

        awaitStored("2.00");
        assertThat(b.get(region).isHit()).isTrue();
        settle();
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void anIdleRegionIsDroppedAndAConfiguredOneIsNot() {
        String idle = catalog.newRegion();
        try (Member member = newMember(Duration.ZERO)
                .start("--pricing.cache.strategy=background", "--pricing.cache.regions=" + region)) {
            awaitStored("1.00");
            member.get(idle);

            // Twice, so that a whole tick has certainly passed with the other region idle.
            for (int price = 2; price <= 3; price++) {
                catalog.reprice(region, price);
                member.scheduler().advance(Duration.ofMinutes(6));
                pass(Duration.ofMinutes(6));
                awaitStored(price + ".00");
                Eventually.until(member.scheduler()::isIdle);
            }

            assertThat(redis.entry(idle)).isNull();
        }
    }

    @Test
    void theFirstReadersOfAnyOtherRegionWait() {
        catalog.closeGate();
        var requests = send(16, List.of(a, b));

        awaitWaiters(15);

        catalog.openGate();
        assertThat(replies(requests)).allMatch(reply -> reply.price() == 1);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    private void awaitStored(String price) {
        Eventually.until(() -> String.valueOf(redis.entry(region)).contains("marketPrice\":" + price));
    }
}
