package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.EntryOptions;
import corral.host.Hosts.Host;
import corral.support.Eventually;
import corral.support.TestScheduler;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.cache.CacheManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A TTL from the annotation, the value or the typed API. */
class OwnTtlTest {

    @RegisterExtension
    final Hosts hosts = new Hosts();

    private final TestScheduler clock = hosts.closing(new TestScheduler(Duration.ZERO));

    private final Host a = hosts.start(
            context -> {
                context.registerBean(Menus.class);
                context.registerBean(NoDatabase.class);
                context.registerBean(corral.cache.Scheduler.class, () -> clock);
            },
            "corral.defaults.jitter=0",
            "corral.defaults.commit-wait=50s",
            "corral.defaults.stale-while-revalidate=1h",
            "corral.defaults.stale-if-error=1h");

    private final Menus menus = a.bean(Menus.class);

    @Test
    void itMayBeShorterOrLongerThanTheCaches() {
        Cache<String> typed = a.bean(Corral.class).cache("typed", String.class);
        menus.fixed("key", () -> "value");
        menus.any("text", null, "2 hours", "value");
        menus.any(
                "zoned",
                null,
                java.time.OffsetDateTime.now(java.time.ZoneOffset.ofHours(5)).plusMinutes(3),
                "value");
        menus.putAny("put", null, Duration.ofDays(2), "value");
        menus.any("endless", null, Instant.MAX, "value");
        menus.token("client", () -> new Menus.Token("t", Instant.now().plusSeconds(50), "ann"));
        typed.put("put", "value", EntryOptions.ofTtl(Duration.ofSeconds(70)));
        typed.getAll(
                List.of("batch"),
                keys -> Map.of("batch", "90"),
                (key, value) -> EntryOptions.ofTtl(Duration.ofSeconds(Long.parseLong(value))));

        Map.of(
                        "fixed:{key}", 30L,
                        "any:{text}", 7200L,
                        "any:{zoned}", 180L,
                        "any:{put}", 172_800L,
                        "any:{endless}", 365 * 86_400L,
                        "tokens:{client}", 50L,
                        "typed:{put}", 70L,
                        "typed:{batch}", 90L)
                .forEach((key, seconds) -> assertThat(hosts.<Long>ask(redis -> redis.ttl("corral:" + key + ":v1:shop")))
                        .as(key)
                        .isBetween(seconds - 10, seconds));
    }

    @Test
    void itIsRefreshedEarlyAndNoStaleWindowAddsToIt() {
        Supplier<String> down = () -> {
            throw new org.springframework.dao.DataAccessResourceFailureException("down");
        };
        menus.fixed("key", () -> "first");

        pass(25);
        assertThat(menus.fixed("key", () -> "second")).isEqualTo("first");
        pass(2);
        assertThat(menus.fixed("key", () -> "second")).isEqualTo("second");
        pass(29);
        assertThat(menus.fixed("key", down)).isEqualTo("second");
        pass(2);
        assertThatThrownBy(() -> menus.fixed("key", down)).hasMessage("down");
    }

    @Test
    void aTtlThatIsOverCachesNothingAndAPutWithItEvicts() {
        Cache<String> typed = a.bean(Corral.class).cache("typed", String.class);
        for (Object over :
                List.of(Duration.ZERO, Duration.ofSeconds(-1), Instant.now().minusSeconds(1), Instant.MIN)) {
            menus.any("key", null, over, "first");
            assertThat(menus.any("key", null, null, "second")).isEqualTo("second");

            menus.putAny("key", null, over, "put");
            assertThat(a.bean(CacheManager.class).getCache("any").get("key")).isNull();
        }
        typed.put("key", "old");
        typed.put("key", "put", EntryOptions.ofTtl(Duration.ZERO));
        assertThat(typed.get("key", key -> "loaded")).isEqualTo("loaded");
    }

    @Test
    void aCallerWhoWaitsForACommitIsNotGivenWhatHasExpiredMeanwhile() {
        CompletableFuture<String> waiting = new TransactionTemplate(a.bean(NoDatabase.class)).execute(status -> {
            menus.fixed("key", () -> "expired");
            clock.advance(Duration.ofSeconds(31));
            var later = CompletableFuture.supplyAsync(() -> menus.fixed("key", () -> "fresh"));
            Eventually.until(() -> clock.waitingRequests() == 1);
            return later;
        });

        assertThat(waiting).succeedsWithin(Duration.ofSeconds(30)).isEqualTo("fresh");
    }

    @Test
    void aTtlWithoutAUnitIsRefusedByName() {
        assertThatThrownBy(() -> menus.any("key", null, 30, "value"))
                .hasMessageContainingAll("Menus.any", "java.lang.Integer", "Give a Duration");
    }

    /** Redis's own clock does not move, so its entry is taken away. */
    private void pass(int seconds) {
        clock.advance(Duration.ofSeconds(seconds));
        hosts.ask(redis -> redis.del("corral:fixed:{key}:v1:shop"));
    }
}
