package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import corral.support.Member;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Promises 10, 11 and 12: floods of invented regions, and of real ones on an empty cache. */
class FloodTest extends FleetTest {

    @Test
    void promise11TwoThousandInventedRegionsInTenSecondsCostAtMostFortyStatements() {
        long keys = redis.commands().dbsize();
        long statements = statements();

        for (int tenth = 0; tenth < 100; tenth++) {
            String prefix = "invented-" + tenth + "-";
            var requests = IntStream.range(0, 20)
                    .mapToObj(i -> fleet.get(i % 3).getLater(prefix + i))
                    .toList();
            assertThat(replies(requests)).allMatch(reply -> reply.status() == 404);
            fleet.forEach(member -> member.scheduler().advance(Duration.ofMillis(100)));
        }

        assertThat(statements() - statements).isBetween(3L, 40L);
        assertThat(redis.commands().dbsize()).isLessThanOrEqualTo(keys + 3);
        assertThat(a.actuator("prometheus").body()).doesNotContain("invented");
    }

    @Test
    void promise11ANewRegionIsServedWithinFiveSeconds() {
        String coming = region + "-new";
        fleet.forEach(member -> assertThat(member.get(coming).status()).isEqualTo(404));
        catalog.add(coming);

        pass(Duration.ofSeconds(5));

        fleet.forEach(member -> assertThat(member.get(coming).status()).isEqualTo(200));
    }

    /** A region that has gone is still in the filter, which makes it a false positive on demand. */
    @Test
    void promise11ANegativeEntryCoversAFalsePositiveAndIsNeverServedStale() {
        catalog.remove(region);
        long aggregates = catalog.database().completedAggregates();

        for (int i = 0; i < 60; i++) {
            assertThat(fleet.get(i % 3).get(region).status()).isEqualTo(404);
        }
        // Its copy in Redis ages in real time, so a slow run may see each instance ask once.
        assertThat(catalog.database().completedAggregates() - aggregates).isBetween(1L, 3L);

        catalog.add(region);
        pass(Duration.ofSeconds(5));
        assertThat(replies(send(3, fleet))).allMatch(reply -> reply.status() == 200);
    }

    @Test
    void promise10And12AnEmptyCacheSendsPostgresNoMoreThanTheLimiterAllowsAndThenFills() {
        List<String> regions = catalog.newRegions(240);
        pass(Duration.ofSeconds(3));
        fleet.forEach(member -> member.get(""));
        catalog.closeGate();

        var requests = IntStream.range(0, regions.size())
                .mapToObj(i -> fleet.get(i % 3).getLater(regions.get(i)))
                .toList();

        // The excess is answered while the twelve admitted queries are still at the gate.
        Eventually.until(
                () -> requests.stream().filter(CompletableFuture::isDone).count() >= 240 - 12);
        assertThat(catalog.activeQueries()).isEqualTo(12);
        assertThat(catalog.queries()).isEqualTo(12);
        assertThat(fleet).allMatch(member -> member.health("postgresBreaker").equals("closed"));
        catalog.openGate();
        assertThat(replies(requests))
                .filteredOn(reply -> reply.status() != 200)
                .hasSize(228)
                .allMatch(reply ->
                        reply.status() == 503 && reply.header("Retry-After").equals("1"));

        // No time passes: a refusal starts no backoff.
        for (int i = 0; i < regions.size(); i++) {
            Member member = fleet.get(i % 3);
            assertThat(member.get(regions.get(i))).extracting(Reply::status).isEqualTo(200);
        }
        assertThat(catalog.queries()).isEqualTo(240);
    }

    @Test
    void promise11WhileTheRegionsCannotBeListedOnlyCachedNewcomersGetBy() {
        String newcomer = catalog.newRegion();
        pass(Duration.ofSeconds(3));
        b.get(newcomer);
        a.postgres().cut();
        assertThat(a.get("invented").status()).isEqualTo(503);
        a.postgres().heal();
        long aggregates = catalog.database().completedAggregates();

        for (int i = 0; i < 20; i++) {
            assertThat(a.get("invented-" + i).status()).isEqualTo(503);
            assertThat(a.invalidate("invented-" + i).status()).isEqualTo(503);
        }

        assertThat(a.get(newcomer).isHit()).isTrue();
        assertThat(a.invalidate(newcomer).status()).isEqualTo(204);
        assertThat(catalog.database().completedAggregates()).isEqualTo(aggregates);
        assertThat(redis.commands().keys("*invented*")).isEmpty();
    }

    @Test
    void promise12PastAThousandWaitersTheExcessIsRefusedAndHitsAreStillServed() {
        String cold = catalog.newRegion();
        try (Member busy = newMember(Duration.ZERO).start("--pricing.cache.query-timeout=1m")) {
            busy.get(region);
            holdLease(cold, "another instance", Duration.ofMinutes(1));

            var requests =
                    IntStream.range(0, 1020).mapToObj(i -> busy.getLater(cold)).toList();
            Eventually.until(
                    () -> requests.stream().filter(CompletableFuture::isDone).count() >= 20);

            assertThat(busy.get(region).isHit()).isTrue();
            long tries = redis.calls("pttl");
            Eventually.until(() -> redis.calls("pttl") > tries + 1); // The flight is still polling.
            redis.commands().del(leaseKey(cold));
            assertThat(replies(requests))
                    .filteredOn(reply -> reply.status() == 200)
                    .hasSize(1000);
        }
    }

    private static long statements() {
        return catalog.jdbc().queryForObject("""
                SELECT sum(calls) FROM pg_stat_statements
                WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())""", Long.class);
    }
}
