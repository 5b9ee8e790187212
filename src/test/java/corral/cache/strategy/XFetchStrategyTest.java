package corral.cache.strategy;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.FleetTest;
import corral.support.Http.Reply;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Its stampede on a cold key is in {@link HerdTest}. */
class XFetchStrategyTest extends FleetTest {

    /** Leaves a value that cost 4 s and has 20 s left, so a hit volunteers if it draws above 1 - e^-5. */
    @BeforeEach
    void loadAValue() {
        set("{\"strategy\":\"xfetch\",\"jitter\":0}");
        var first = startQuery(a);
        a.scheduler().advance(Duration.ofSeconds(4));
        catalog.openGate();
        first.join();
        pass(Duration.ofSeconds(44));
        catalog.resetCount();
    }

    @Test
    void aLuckyHitRefreshesEarlyAndDoesNotWait() {
        catalog.reprice(region, 2);
        a.scheduler().alwaysDraw(1 - Math.exp(-3.5));
        assertThat(a.get(region).isHit()).isTrue();
        settle();
        assertThat(catalog.queries()).isZero();

        a.scheduler().alwaysDraw(1 - Math.exp(-5.1));
        catalog.closeGate();
        assertThat(a.get(region).price()).isEqualTo(1);
        catalog.openGate();
        settle();

        assertThat(b.get(region).isHit()).isTrue();
        assertThat(b.get(region).price()).isEqualTo(2);
    }

    @Test
    void withNoLockEveryVolunteerQueries() {
        fleet.forEach(member -> member.scheduler().alwaysDraw(0.999));
        catalog.closeGate();

        assertThat(replies(send(6, List.of(a, b)))).allMatch(Reply::isHit);

        catalog.awaitQueries(6);
    }
}
