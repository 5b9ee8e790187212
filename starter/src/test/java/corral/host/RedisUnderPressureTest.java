package corral.host;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Corral;
import corral.cache.Scheduler;
import corral.cache.spring.CacheOperations;
import corral.cache.spring.Caches;
import corral.host.Hosts.Host;
import corral.support.Engines;
import corral.support.Eventually;
import corral.support.RedisServer;
import corral.support.TestScheduler;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.RestoreArgs;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/** Promises 34 and 35: Redis is full or loses keys, and a service has very many caches. */
class RedisUnderPressureTest {

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** R1. The reader has not held the key, so it has only Redis to go by. */
    @ParameterizedTest
    @ValueSource(strings = {"evict", "clear"})
    void promise34WhateverRedisEvictsAnInvalidatedEntryDoesNotComeBack(String write) {
        Host a = hosts.start();
        a.read("key", "old");
        Map<String, byte[]> entry = dump("*{key}:v1:*");
        if (write.equals("evict")) {
            a.things().evict("key");
        } else {
            a.things().clear();
        }
        a.context().close();
        Map<String, byte[]> all = dump("*");
        all.putAll(entry);
        List<String> bookkeeping =
                all.keySet().stream().filter(key -> !entry.containsKey(key)).toList();

        for (List<String> lost : Stream.concat(bookkeeping.stream().map(List::of), Stream.of(bookkeeping))
                .toList()) {
            hosts.ask(RedisCommands::flushall);
            restore(all);
            hosts.ask(redis -> redis.del(lost.toArray(String[]::new)));
            Host reader = hosts.start();
            assertThat(reader.read("key", "new")).as("without %s", lost).isEqualTo("new");
            reader.context().close();
        }
    }

    @Test
    void promise34AServerThatLacksTheLastWritesGivesNoOldAnswer() {
        Host a = hosts.start();
        a.read("evicted", "old");
        RedisServer replica =
                hosts.server("replicaof 127.0.0.1 " + hosts.redis().port());
        hosts.ask(redis -> redis.configSet("repl-diskless-sync-delay", "0"));
        Eventually.until(() ->
                !Hosts.ask(replica.port(), redis -> redis.keys("*{evicted}*")).isEmpty());
        // Having a replica has changed the primary's replication id, so the entry is loaded again under the new one.
        a.things().evict("evicted");
        a.read("evicted", "old");
        hosts.ask(redis -> redis.waitForReplication(1, 5000));
        Hosts.ask(replica.port(), RedisCommands::replicaofNoOne);
        a.things().evict("evicted");

        Host late = hosts.start("spring.data.redis.port=" + replica.port());
        // Had only the key's shard failed over, the log would not have noticed.
        Hosts.ask(replica.port(), redis -> redis.hset("corral:{corral}:marks", "since", "0"));
        late.things().evict("to wait for a renewal");

        assertThat(late.read("evicted", "new")).isEqualTo("new");
    }

    @Test
    void promise34AnEvictionAPutAndAClearWorkOnAFullRedis() {
        Host a = hosts.start();
        Host b = hosts.start();
        List.of("evicted", "put", "cleared").forEach(key -> b.read(key, "old"));
        hosts.ask(redis -> redis.configSet("maxmemory", "1"));

        a.things().evict("evicted");
        a.things().put("put", "not stored");
        assertThat(b.read("evicted", "new")).isEqualTo("new");
        assertThat(b.read("put", "new")).isEqualTo("new");
        assertThat(b.read("cleared", "new")).isEqualTo("old");
        a.things().clear();

        assertThat(b.read("cleared", "new")).isEqualTo("new");
        assertThat(a.bean(CacheOperations.class).health("things").queuedChanges())
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"{corral}:log", "{corral}:marks", "{corral}:members", "things:{key}:fence"})
    void promise34AKeyOfTheWrongTypeIsRepaired(String name) {
        Host a = hosts.start();
        Host b = hosts.start();
        b.read("key", "old");
        String key = "corral:" + name;
        hosts.ask(redis -> redis.eval(
                "redis.call('DEL', KEYS[1]) return redis.call('RPUSH', KEYS[1], 'junk')",
                ScriptOutputType.INTEGER,
                key));

        a.things().evict("key");

        assertThat(b.read("key", "new")).isEqualTo("new");
        assertThat(a.read("key", "not shared")).isEqualTo("new");
        assertThat(hosts.<String>ask(redis -> redis.type(key))).isNotEqualTo("list");
    }

    /** R2. */
    @Test
    void evictionsOfKeysThatWereNeverCachedLeaveNothingBehind() {
        Host a = hosts.start();

        IntStream.range(0, 3000).forEach(a.things()::evict);

        assertThat(hosts.<Long>ask(RedisCommands::dbsize)).isEqualTo(3);
        // Redis trims a stream in blocks of 100.
        Eventually.until(() -> hosts.ask(redis -> redis.xlen("corral:{corral}:log")) <= 200);
    }

    /** R2. */
    @Test
    void whatAnEvictionLeavesOfACachedKeyLastsOnlyAsLongAsALoadCan() {
        Host a = hosts.start("spring.cache.redis.time-to-live=0");
        a.read(7L, "old");

        a.things().evict(7L);

        assertThat(hosts.<List<String>>ask(redis -> redis.keys("*{7}*")))
                .isNotEmpty()
                .allSatisfy(key ->
                        assertThat(hosts.<Long>ask(redis -> redis.ttl(key))).isLessThanOrEqualTo(61));
    }

    @Test
    void aLookThatLoadsNothingLeavesNothing() {
        Host a = hosts.start();

        assertThat(a.cache().get("key")).isNull();

        assertThat(hosts.<List<String>>ask(redis -> redis.keys("*{key}*"))).isEmpty();
    }

    @Test
    void aRedisThatRefusesToTrimTheLogStillTakesWrites() {
        hosts.ask(redis -> redis.aclSetuser("default", AclSetuserArgs.Builder.removeCommand(CommandType.XTRIM)));
        Host a = hosts.start();

        assertThat(a.bean(Corral.class).cache("typed", String.class).evict("key"))
                .isTrue();
    }

    /** R4. */
    @Test
    void aClearsMemoryIsFreedSoonAndNewerEntriesStay() {
        Host a = hosts.start();
        IntStream.range(0, 2000).forEach(key -> a.read(key, "old"));
        a.bean(CacheManager.class).getCache("others").put("key", "kept");

        cache(a, 1).put("key", "old");

        a.things().clear();
        cache(a, 1).clear();
        a.read(7, "new");

        Eventually.until(() -> hosts.ask(redis -> redis.keys("corral:things:*")).size() == 2);
        Eventually.until(
                () -> hosts.ask(redis -> redis.keys("corral:cache1:*:v1:*")).isEmpty());
        Host b = hosts.start();
        assertThat(b.read(7, "loaded again")).isEqualTo("new");
        assertThat(b.bean(CacheManager.class).getCache("others").get("key", String.class))
                .isEqualTo("kept");
    }

    @Test
    @Tag("slow")
    void promise35FiveThousandCachesHaveTheIdleTrafficAndTheThreadsOfOne() {
        TestScheduler clock = new TestScheduler(Duration.ZERO);
        Host a = hosts.start(beans -> beans.registerBean(Scheduler.class, () -> clock));
        a.read("key", "value");
        clock.awaitRenewalsOf(Engines.of(a.cache()));
        clock.stopSweeping();
        long forOne = commandsOfOneTick(clock);
        int timers = clock.timers();

        IntStream.range(0, 5000).forEach(i -> cache(a, i).get("key", () -> i));

        assertThat(cache(a, 4999).get("key", Integer.class)).isEqualTo(4999);
        assertThat(commandsOfOneTick(clock)).isLessThanOrEqualTo(forOne);
        assertThat(clock.timers()).isEqualTo(timers);
    }

    /** R3. */
    @Test
    @Tag("slow")
    void promise35PastTheLimitOnCachesEvictionsStillWork() {
        Host a = hosts.start();
        Host b = hosts.start();
        IntStream.range(0, Caches.MAX_CACHES).forEach(i -> cache(a, i));
        b.read(7L, "old");
        b.read("cleared", "old");

        a.things().evict(7L);
        assertThat(b.read(7L, "new")).isEqualTo("new");
        assertThat(b.read("cleared", "new")).isEqualTo("old");
        a.things().clear();

        assertThat(b.read("cleared", "new")).isEqualTo("new");
        assertThat(a.read("cleared", "not cached here")).isEqualTo("not cached here");
    }

    private static Cache cache(Host host, int number) {
        return host.bean(CacheManager.class).getCache("cache" + number);
    }

    private long commandsOfOneTick(TestScheduler clock) {
        hosts.ask(RedisCommands::configResetstat);
        clock.sweepOnce();
        Matcher calls = Pattern.compile("cmdstat_(?:evalsha|publish|subscribe):calls=(\\d+)")
                .matcher(hosts.<String>ask(redis -> redis.info("commandstats")));
        return calls.results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .sum();
    }

    private Map<String, byte[]> dump(String pattern) {
        return hosts.ask(redis -> redis.keys(pattern).stream().collect(Collectors.toMap(key -> key, redis::dump)));
    }

    private void restore(Map<String, byte[]> dumps) {
        dumps.forEach((key, dump) -> hosts.ask(redis -> redis.restore(key, dump, RestoreArgs.Builder.ttl(60_000))));
    }
}
