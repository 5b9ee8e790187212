package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import corral.cache.Cache;
import corral.cache.Corral;
import corral.cache.EntryOptions;
import corral.host.Hosts.Host;
import corral.support.Eventually;
import corral.support.Ports;
import corral.support.TcpProxy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.cache.CacheManager;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.transaction.support.TransactionTemplate;

class TagsTest {

    @RegisterExtension
    final Hosts hosts = new Hosts();

    @Test
    void aTagReachesEveryCacheOnEveryInstanceAndNothingElse() {
        TcpProxy slow = hosts.proxy();
        Host a = start();
        Host b = start("spring.data.redis.port=" + slow.port(), "corral.caches.logos.key-prefix=own");
        Host c = start("corral.caches.logos.key-prefix=own");
        Cache<String> typed = b.bean(Corral.class).cache("typed", String.class);
        menu(b, "acme", 1, "old");
        menu(b, "zeta", 1, "old");
        menus(b).logo("acme", "old").block();
        typed.put("put", "old", EntryOptions.ofTags("tenant:acme"));
        typed.get("loaded", key -> "old", (key, value) -> EntryOptions.ofTags("tenant:acme"));
        b.read("tenant:acme", "old");
        slow.delay(Duration.ofMillis(10));

        menus(c).evict("tenant:acme");

        assertThat(menu(b, "acme", 1, "new")).isEqualTo("new");
        assertThat(menus(b).logo("acme", "new").block())
                .as("in a group that C has not used")
                .isEqualTo("new");
        assertThat(typed.getAll(List.of("put", "loaded"), keys -> Map.of())).isEmpty();
        assertThat(menu(a, "zeta", 1, "new")).isEqualTo("old");
        assertThat(menu(b, "zeta", 1, "new")).isEqualTo("old");
        assertThat(b.read("tenant:acme", "new")).isEqualTo("old");
        assertThat(menu(a, "acme", 1, "newer"))
                .as("what is loaded next is cached")
                .isEqualTo("new");
    }

    @Test
    void itIsOneWriteWithNoScanAndReachesAnInstanceThatStartsLater() {
        Host a = start();
        IntStream.range(0, 200).forEach(id -> menu(a, "acme", id, "old"));
        long changes = hosts.ask(redis -> redis.xlen("corral:{corral}:log"));
        long keys = hosts.ask(redis -> redis.dbsize());

        assertThat(a.bean(Corral.class).evictTags("tenant:acme")).isTrue();

        assertThat(hosts.<Long>ask(redis -> redis.xlen("corral:{corral}:log"))).isEqualTo(changes + 1);
        Host later = start();
        assertThat(hosts.<Long>ask(redis -> redis.dbsize())).isEqualTo(keys);
        assertThat(menu(later, "acme", 7, "new")).isEqualTo("new");
        assertThat(hosts.calls("scan") + hosts.calls("keys")).isZero();
    }

    @Test
    void aLoadOrAPutThatATagOvertakesIsNotKept() {
        Host a = start();
        Host b = start();
        Supplier<String> overtaken = () -> {
            menus(b).evict("tenant:acme");
            return "old";
        };

        menus(a).menu("acme", 1, overtaken);
        menus(a).save("acme", 2, overtaken);
        menus(a).menu("zeta", 1, overtaken);
        menus(a).save("zeta", 2, overtaken);

        assertThat(List.of(menu(a, "acme", 1, "new"), menu(b, "acme", 2, "new")))
                .containsOnly("new");
        assertThat(List.of(menu(b, "zeta", 1, "new"), menu(b, "zeta", 2, "new")))
                .containsOnly("old");
    }

    @Test
    void aTransactionSeesItsEvictionAtOnceAndOthersAtItsEnd() {
        Host a = start();
        Host b = start();
        menu(a, "acme", 1, "old");

        new TransactionTemplate(a.bean(NoDatabase.class)).executeWithoutResult(status -> {
            menus(a).save("acme", 2, () -> "put before");
            menu(a, "acme", 3, "loaded before");
            menus(a).evict("tenant:acme");
            assertThat(List.of(1, 2, 3)).map(id -> menu(a, "acme", id, "own")).containsOnly("own");
            assertThat(menu(b, "acme", 1, "new")).isEqualTo("old");
        });

        assertThat(List.of(1, 2, 3)).map(id -> menu(b, "acme", id, "new")).containsOnly("new");
    }

    @Test
    void aTransactionsWritesInAnyOrderLeaveNoValueThatALaterOneHasEvicted() {
        Host a = start();
        RedisCache cache = (RedisCache) a.bean(CacheManager.class).getCache("menus");
        List<Runnable> evictions = List.of(
                cache::clear, () -> cache.clear("ac*"), () -> cache.evict("acme1"), () -> menus(a).evict("menu:1"));
        Random random = new Random(20);

        for (int round = 0; round < 300; round++) {
            menus(a).save("acme", 1, () -> "before");
            String last = new TransactionTemplate(a.bean(NoDatabase.class)).execute(status -> {
                String expected = "before";
                for (int write = 0; write < 4; write++) {
                    String value = "put " + write;
                    if (random.nextInt(3) == 0) {
                        expected = menus(a).save("acme", 1, () -> value);
                    } else {
                        evictions.get(random.nextInt(evictions.size())).run();
                        expected = null;
                    }
                    assertThat(cache.get("acme1", String.class)).isIn(expected, null);
                }
                return expected;
            });
            assertThat(cache.get("acme1", String.class)).isIn(last, null);
        }
    }

    @Test
    void anAsyncMethodEndsOnceItsTagIsEvictedAndAnEarlyEvictionOutlastsAFailure() {
        Host a = start();
        Host b = start();
        List.of(1, 2, 3).forEach(id -> menu(b, "acme", id, "old"));

        menus(a).evictLater("menu:1").join();
        assertThatThrownBy(() -> menus(a).evictAndThrow("menu:2", true)).hasMessage("failed");
        assertThatThrownBy(() -> menus(a).evictAndThrow("menu:3", false)).hasMessage("failed");

        assertThat(List.of(1, 2, 3)).map(id -> menu(b, "acme", id, "new")).containsExactly("new", "new", "old");
    }

    @Test
    void noCharacterOfATagOrAPrefixMeansAnything() {
        Host a = start();
        Host b = start();
        Cache<String> onA = a.bean(Corral.class).cache("typed", String.class);
        Cache<String> onB = b.bean(Corral.class).cache("typed", String.class);
        List<String> texts = List.of("*", "#", "@", "%", "}", "?", " ", "\n", "[a]", "é😀", "a", "tag:1", "epoch");
        for (String evicted : texts) {
            for (String text : texts) {
                onB.put("-" + text, "old", EntryOptions.ofTags(text, text + "more"));
                onB.put(text + "-", "old");
            }

            a.bean(Corral.class).evictTags(evicted);
            onA.evictPrefix(evicted);

            assertThat(texts)
                    .filteredOn(text -> onB.get("-" + text, key -> null) == null)
                    .containsExactly(evicted);
            assertThat(texts)
                    .filteredOn(text -> onB.get(text + "-", key -> null) == null)
                    .containsExactly(evicted);
        }
    }

    @Test
    void whatIsRememberedIsBoundedAndOverflowsIntoEvictingMore() {
        Host a = start();
        Host b = start();
        menu(b, "acme", 1, "old");
        menu(b, "zeta", 1, "old");
        b.read("untagged", "old");
        Cache<String> typed = b.bean(Corral.class).cache("typed", String.class);
        typed.put("eu:1", "old");
        menus(a).evict("tenant:acme");
        typed.evictPrefix("eu:");

        for (int round = 0; round < 2; round++) {
            String start = round + " ";
            menus(a).evict(IntStream.range(0, 6100)
                    .mapToObj(each -> start + each)
                    .toList());
        }

        assertThat(hosts.<Long>ask(redis -> redis.hlen("corral:{corral}:marks")))
                .isBetween(10_000L, 10_300L);
        for (Host host : List.of(b, start())) {
            assertThat(host.bean(CacheManager.class).getCache("menus").get("acme1"))
                    .isNull();
            assertThat(host.bean(Corral.class)
                            .cache("typed", String.class)
                            .inspect("eu:1")
                            .shared())
                    .isNull();
            assertThat(host.read("untagged", "new")).isEqualTo("old");
        }
        assertThat(menu(b, "acme", 1, "new")).isEqualTo("new");
        assertThat(menu(a, "acme", 1, "newer")).isEqualTo("new");
    }

    @Test
    void aTagThatRedisLosesCostsAMissAndBringsNothingBack() {
        Host a = start();
        menu(a, "acme", 1, "old");
        menus(a).evict("tenant:acme");

        hosts.ask(redis -> redis.del("corral:{corral}:marks"));

        assertThat(menu(start(), "acme", 1, "new")).isEqualTo("new");
    }

    @Test
    void anEvictionThatRedisMissesHoldsHereAndReachesTheOthersLater() {
        TcpProxy link = hosts.proxy();
        Host a = start("spring.data.redis.port=" + link.port(), "corral.defaults.ttl-without-redis=1h");
        Host b = start();
        List.of(a, b).forEach(host -> List.of("acme", "zeta").forEach(tenant -> menu(host, tenant, 1, "old")));
        link.cut();

        assertThat(a.bean(Corral.class).evictTags("tenant:acme")).isFalse();

        assertThat(menu(a, "acme", 1, "new")).isEqualTo("new");
        assertThat(menu(a, "zeta", 1, "new")).isEqualTo("old");
        link.heal();
        Eventually.until(() -> !menu(b, "acme", 1, "new").equals("old"));
    }

    @Test
    void tagsAndPrefixesWorkInAHostThatHasNoRedis() {
        Host alone = hosts.start(
                Hosts.application().properties("spring.data.redis.port=" + Ports.free()),
                TagsTest::addBeans,
                "corral.defaults.ttl-without-redis=1h");
        List.of("acme", "zeta", "yoga").forEach(tenant -> menu(alone, tenant, 1, "old"));

        menus(alone).evict("tenant:acme");
        ((RedisCache) alone.bean(CacheManager.class).getCache("menus")).clear("yo*");
        menus(alone).save("acme", 2, () -> {
            menus(alone).evict("menu:2");
            return "overtaken";
        });

        assertThat(List.of("acme", "zeta", "yoga"))
                .map(tenant -> menu(alone, tenant, 1, "new"))
                .containsExactly("new", "old", "new");
        assertThat(menu(alone, "acme", 1, "newer")).isEqualTo("new");
        assertThat(menu(alone, "acme", 2, "new")).isEqualTo("new");
    }

    @Test
    void aNullWhoseTagsCannotBeToldIsEvictedWithAnyTag() {
        Menus menus = menus(start());
        Menus.Token token = new Menus.Token("t", Instant.now().plusSeconds(60), "ann");
        menus.token("client", () -> null);
        assertThat(menus.token("client", () -> token)).isNull();

        menus.evict("ann");

        assertThat(menus.token("client", () -> token)).isEqualTo(token);
    }

    @Test
    void everyTagThatAMethodNamesIsEvictedWhateverIsWrongWithAnother() {
        Host a = start();
        List<Integer> ids = List.of(1, 2, 3, 4, 5);
        ids.forEach(id -> menu(a, "acme", id, "old"));

        menus(a).evictTwoMenus();
        assertThatThrownBy(() -> menus(a).evict(List.of("x".repeat(300), "menu:3")))
                .hasMessageContaining("256");
        menus(a).evict(List.of(Optional.of("menu:4"), java.nio.file.Path.of("a", "b")));

        assertThat(ids).map(id -> menu(a, "acme", id, "new")).containsExactly("new", "new", "new", "new", "old");
        assertThatThrownBy(menus(a)::revokeNothing).hasMessageContaining("Menus.revokeNothing");
        assertThat(menu(a, "acme", 5, "new")).isEqualTo("new");
    }

    @Test
    void tooManyTagsOrTooLongATagIsRefusedByName() {
        Host a = start();
        Menus menus = menus(a);
        List<Integer> most = IntStream.range(0, 32).boxed().toList();
        String tooLong = "x".repeat(257);
        menus.any("key", most, null, "old");
        assertThat(menus(start()).any("key", most, null, "new")).isEqualTo("old");

        assertThatThrownBy(() -> menus.any("other", List.of(most, "one more"), null, "value"))
                .hasMessageContainingAll("Menus.any", "at most 32 tags");
        assertThatThrownBy(() -> menus.putAny("key", tooLong, null, "put"))
                .hasMessageContainingAll("Menus.putAny", "at most 256 characters");
        assertThatThrownBy(() -> menus.evict(tooLong)).hasMessageContainingAll("Menus.evict", "at most 256 characters");
        assertThatThrownBy(() -> a.bean(Corral.class).evictTags(tooLong)).isInstanceOf(IllegalArgumentException.class);
        assertThat(menus.any("key", most, null, "new"))
                .as("the put that was refused has evicted")
                .isEqualTo("new");
    }

    private Host start(String... settings) {
        return hosts.start(TagsTest::addBeans, settings);
    }

    private static void addBeans(GenericApplicationContext context) {
        context.registerBean(Menus.class);
        context.registerBean(NoDatabase.class);
    }

    private static Menus menus(Host host) {
        return host.bean(Menus.class);
    }

    private static String menu(Host host, String tenant, long id, String ifItRuns) {
        return menus(host).menu(tenant, id, () -> ifItRuns);
    }
}
