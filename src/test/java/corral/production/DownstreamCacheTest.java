package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.CachingProxy;
import corral.support.FleetTest;
import corral.support.Http;
import corral.support.Member;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;

/** Real nginx and Varnish in front of an instance. They run on the real clock, so only a life's end is waited out. */
class DownstreamCacheTest extends FleetTest {

    private static final Duration TTL = Duration.ofSeconds(60);

    /** Not whole seconds, because every header is. */
    private static final Duration LEFT = Duration.ofMillis(2100);

    private static final List<CachingProxy> proxies = new ArrayList<>();

    @BeforeAll
    static void start() throws IOException {
        proxies.add(CachingProxy.nginx(a.port()));
        proxies.add(CachingProxy.varnish(a.port()));
    }

    @AfterAll
    static void stop() {
        proxies.forEach(CachingProxy::close);
    }

    @BeforeEach
    void makeAgesExact() {
        set("{\"jitter\":0}");
        a.redis().loseMessages(); // So that its copy's age comes from the test's clock alone.
    }

    @Test
    void aFreshPriceIsKept() {
        assertPrice(region, 1, "at first");

        reprice(region);

        assertPrice(region, 1, "from the proxy's copy");
    }

    @Test
    void aPriceEndsWithItsOwnLife() throws InterruptedException {
        use("ttl");
        a.get(region);
        pass(TTL.minus(LEFT).minusMillis(500)); // This strategy asks Redis, whose clock runs on meanwhile.
        assertPrice(region, 1, "near its end");
        reprice(region);

        Thread.sleep(LEFT.plusMillis(500).toMillis());
        assertPrice(region, 2, "after its end");
    }

    @Test
    void aPriceThatIsAlreadyStaleGetsNoNewLife() {
        a.get(region);
        catalog.failQueries(true);
        pass(UNTIL_TOO_STALE);
        assertPrice(region, 1, "while Postgres fails");

        catalog.failQueries(false);
        pass(Duration.ofSeconds(10));
        reprice(region);

        assertPrice(region, 2, "once Postgres is back");
    }

    @Test
    void theStaleWindowsEndWithTheInstancesOwnAndA304DoesNotRenewThem() throws Exception {
        String confirmed = catalog.newRegion();
        Member origin = newMember(Duration.ZERO);
        try (origin;
                CachingProxy nginx = CachingProxy.nginx(origin.port());
                CachingProxy varnish = CachingProxy.varnish(origin.port())) {
            origin.start(
                    "--pricing.cache.jitter=0",
                    "--pricing.cache.stale-while-revalidate=1s",
                    "--pricing.cache.stale-if-error=1s");
            origin.redis().loseMessages();
            List.of(region, confirmed).forEach(origin::get);
            catalog.failQueries(true);
            pass(TTL.minus(LEFT));
            origin.scheduler().advance(TTL.minus(LEFT));
            Function<String, List<Integer>> statuses =
                    code -> List.of(nginx.get(code).status(), varnish.get(code).status());
            assertThat(statuses.apply(region)).containsOnly(200);
            assertThat(statuses.apply(confirmed)).containsOnly(200);

            Thread.sleep(LEFT.plusSeconds(1).toMillis());
            origin.scheduler().advance(LEFT.plusMillis(999));
            assertThat(statuses.apply(confirmed)).as("in its last millisecond").containsOnly(200);
            origin.instance().close();

            assertThat(statuses.apply(region)).containsExactly(502, 503);
            assertThat(statuses.apply(confirmed)).as("after the 304").containsExactly(502, 503);
        }
    }

    @Test
    void aResultThatWasInvalidatedOnItsWayMayNotBeStored() {
        var waiting = startQuery(a);
        a.invalidate(region);
        catalog.openGate();

        assertThat(waiting.join().header("Cache-Control")).isEqualTo("no-store");
        assertThat(waiting.join().header("X-Accel-Expires")).isEqualTo("0");
    }

    @Test
    void readinessIsNeverKept() {
        assertThat(proxies).allMatch(proxy -> Http.get(proxy.port(), "/readyz").status() == 200);

        AvailabilityChangeEvent.publish(a.instance().context(), ReadinessState.REFUSING_TRAFFIC);
        try {
            assertThat(proxies)
                    .allMatch(proxy -> Http.get(proxy.port(), "/readyz").status() == 503);
            assertThat(Http.get(a.port(), "/livez").status()).isEqualTo(200);
        } finally {
            AvailabilityChangeEvent.publish(a.instance().context(), ReadinessState.ACCEPTING_TRAFFIC);
        }
    }

    /** The proxies hear of no invalidation, so the old price can then come only from their copies. */
    private static void reprice(String region) {
        catalog.reprice(region, 2);
        assertThat(a.invalidate(region).status()).isEqualTo(204);
    }

    private static void assertPrice(String region, int price, String when) {
        SoftAssertions.assertSoftly(softly ->
                proxies.forEach(proxy -> softly.assertThat(proxy.get(region).price())
                        .as("%s, %s", proxy.name(), when)
                        .isEqualTo(price)));
    }
}
