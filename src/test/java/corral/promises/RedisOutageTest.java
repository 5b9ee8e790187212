package corral.promises;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Http.Reply;
import corral.support.Member;
import corral.support.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Promise 7: Redis is away. */
class RedisOutageTest extends FleetTest {

    @ParameterizedTest
    @EnumSource
    void promise7PricesKeepRefreshingAndNobodyWaits(RedisFault fault) {
        warm();

        for (int price = 2; price <= 4; price++) {
            redis.acceptWrites(); // Only so that the test can age its entries.
            pass(UNTIL_STALE);
            catalog.reprice(region, price);
            fault.strike(fleet, redis);
            catalog.resetCount();

            assertThat(replies(send(30, fleet))).allMatch(Reply::isHit);
            awaitPrice(price);
            settle();

            assertThat(catalog.queries()).isBetween(1L, 3L);
        }
        assertThat(waitingRequests()).isZero();
        assertThat(fleet).allMatch(Member::isReady);
    }

    @ParameterizedTest
    @EnumSource(names = {"CUT", "FROZEN", "FULL", "READ_ONLY"})
    void promise7ARefusedLeaseIsNotTakenForAnotherHolderAndSharingResumes(RedisFault fault) {
        fault.strike(fleet, redis);
        assertThat(replies(send(30, fleet))).allMatch(reply -> reply.price() == 1);
        assertThat(catalog.queries()).isEqualTo(3);

        redis.acceptWrites();
        fleet.forEach(member -> member.redis().heal());
        for (Member member : fleet) {
            Eventually.until(() -> member.invalidate(region).status() == 204);
        }
        fleet.forEach(member -> member.scheduler().sweepOnce());
        catalog.resetCount();

        assertThat(replies(send(30, fleet))).allMatch(reply -> reply.price() == 1);
        assertThat(catalog.queries()).isEqualTo(1);
    }

    @Test
    void promise7ConnectionsThatDieInSilenceAreReplaced() {
        warm();
        b.redis().silenceOpenConnections();
        Eventually.until(() -> b.health("redis").equals("unreachable"));

        Eventually.until(() -> b.health("redis").equals("ok"));

        b.scheduler().stopSweeping();
        Eventually.until(() -> {
            b.scheduler().sweepOnce(); // This is also what subscribes again.
            return redis.subscribers() == 3;
        });
        catalog.reprice(region, 2);
        a.invalidate(region);
        Eventually.until(() -> b.get(region), reply -> reply.price() == 2);
    }

    @Test
    void promise7AWarmRequestDoesNotTouchRedis() {
        warm();
        fleet.forEach(member -> member.scheduler().stopSweeping()); // Reading the log is a script too.
        long scripts = redis.calls("evalsha");

        assertThat(replies(send(90, fleet))).allMatch(Reply::isHit);

        assertThat(redis.calls("evalsha")).isEqualTo(scripts);
    }

    @ParameterizedTest
    @EnumSource(names = {"CUT", "FROZEN"})
    void promise7AnInstanceStartsWithoutRedisAndJoinsInLater(RedisFault fault) {
        try (Member late = newMember(Duration.ZERO)) {
            fault.strike(List.of(late), redis);
            late.start();

            assertThat(late.isReady()).isTrue();
            assertThat(late.health("redis")).isEqualTo("unreachable");
            assertThat(late.get(region).price()).isEqualTo(1);

            late.redis().heal();
            Eventually.until(() -> redis.subscribers() == 4);
            late.scheduler().stopSweeping();
            catalog.reprice(region, 2);
            a.invalidate(region);

            Eventually.until(() -> late.get(region), reply -> reply.price() == 2);
            assertThat(a.get(region).isHit()).isTrue();
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void anOutageShowsInHealthAndMetricsAndIsLoggedOnce(CapturedOutput log) {
        a.set("{\"strategy\":\"ttl\"}");
        int before = log.length();
        a.redis().cut();
        for (int i = 0; i < 50; i++) {
            assertThat(a.get(region).cacheStatus()).isEqualTo("corral; fwd=uri-miss");
        }

        assertThat(a.health("redis")).isEqualTo("unreachable");
        assertThat(a.metric("pricing_cache_degraded", "redis")).isEqualTo(1);
        assertThat(a.metric("pricing_cache_breaker_open", "redis")).isEqualTo(1);
        a.redis().heal();
        Eventually.until(() -> log.toString().substring(before).contains("recovered"));
        assertThat(log.toString().substring(before).lines())
                .satisfiesExactly(
                        line -> assertThat(line).contains("Redis is unreachable"),
                        line -> assertThat(line).contains("Redis has recovered"));
    }

    @ParameterizedTest
    @EnumSource(names = {"FULL", "READ_ONLY"})
    void anIdleInstanceSeesARefusingRedisRecover(RedisFault fault) {
        fault.strike(fleet, redis);
        a.invalidate(region);
        a.scheduler().sweepOnce();
        assertThat(a.health("redis")).isEqualTo("refusing commands");

        redis.acceptWrites();

        Eventually.until(() -> a.health("redis").equals("ok"));
    }

    @Test
    void promise7APrimaryThatIsDemotedBehindItsHostNameIsLeft() {
        try (RedisServer successor = RedisServer.start();
                Member member = newMember(Duration.ZERO).start()) {
            member.redis().redirect(successor.host(), successor.port());
            redis.makeReadOnly();

            assertThat(member.invalidate(region).status()).isEqualTo(503);
            Eventually.until(() -> member.invalidate(region).status() == 204);
        }
    }
}
