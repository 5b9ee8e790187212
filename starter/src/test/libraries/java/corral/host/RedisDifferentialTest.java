package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import corral.host.Hosts.Host;
import corral.support.Eventually;
import corral.support.Ports;
import corral.support.RedisServer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/**
 * The same application runs on Spring's Redis cache and, as two instances, on Corral. Whatever Spring caches Corral
 * caches, whatever Spring evicts Corral evicts, and no key gets another's value.
 */
class RedisDifferentialTest {

    @SuppressWarnings("ArrayRecordComponent")
    record SetUp(Consumer<GenericApplicationContext> beans, String... settings) {
        SetUp(String... settings) {
            this(context -> {}, settings);
        }
    }

    @RegisterExtension
    final Hosts hosts = new Hosts();

    static Stream<Named<Function<Hosts, SetUp>>> setUps() {
        RedisCacheConfiguration plain = RedisCacheConfiguration.defaultCacheConfig();
        return Stream.of(
                named("host and port", hosts -> new SetUp()),
                named(
                        "a URL with a user and a database",
                        hosts -> new SetUp(
                                "spring.data.redis.database=2",
                                "spring.data.redis.url=redis://ann:secret@127.0.0.1:%d/2"
                                        .formatted(hosts.server("user ann on >secret ~* &* +@all\nrequirepass other")
                                                .port()))),
                named(
                        "Jedis",
                        hosts -> new SetUp("spring.data.redis.client-type=jedis", "spring.data.redis.database=1")),
                named(
                        "a Cluster",
                        hosts -> new SetUp("spring.data.redis.cluster.nodes=127.0.0.1:"
                                + ServerTest.cluster(hosts).port())),
                named(
                        "Jedis and a Cluster",
                        hosts -> new SetUp(
                                "spring.data.redis.client-type=jedis",
                                "spring.data.redis.cluster.nodes=127.0.0.1:"
                                        + ServerTest.cluster(hosts).port())),
                named(
                        "shards behind one endpoint",
                        hosts -> new SetUp("spring.data.redis.port="
                                + ServerTest.cluster(hosts).port())),
                named(
                        "Sentinel",
                        hosts -> new SetUp(
                                "spring.data.redis.sentinel.master=shop",
                                "spring.data.redis.sentinel.nodes=127.0.0.1:"
                                        + hosts.closing(RedisServer.process(
                                                        Ports.free(),
                                                        "sentinel monitor shop 127.0.0.1 %d 1"
                                                                .formatted(hosts.server("")
                                                                        .port()),
                                                        "--sentinel"))
                                                .port())),
                named(
                        "a fixed primary",
                        hosts -> new SetUp("spring.data.redis.masterreplica.nodes=127.0.0.1:"
                                + hosts.server("").port())),
                named("a prefix in the settings", hosts -> new SetUp("spring.cache.redis.key-prefix=eu {1}:")),
                named(
                        "a computed prefix",
                        hosts -> new SetUp(KeysTest.configured(plain.computePrefixWith(name -> name + "/")))),
                named(
                        "text for values",
                        hosts -> new SetUp(KeysTest.configured(plain.serializeValuesWith(
                                SerializationPair.fromSerializer(RedisSerializer.string()))))));
    }

    @ParameterizedTest
    @MethodSource("setUps")
    void everyKeyIsCachedAndEvictedAsBySpring(Function<Hosts, SetUp> make) {
        SetUp setUp = make.apply(hosts);
        Host spring = spring(setUp);
        Host a = hosts.start(setUp.beans(), setUp.settings());
        Host b = hosts.start(setUp.beans(), setUp.settings());
        Random random = new Random(setUp.settings().length * 31L
                + Arrays.stream(setUp.settings())
                        .mapToInt(setting -> setting.indexOf('='))
                        .sum());
        int count = Samples.keys().size();
        int crossEvictions = 0;

        for (int round = 0; round < 25; round++) {
            int written = random.nextInt(count);
            List<Object> keys = Samples.keys();
            List<Object> again = Samples.keys();
            Map<Integer, Object> held = new HashMap<>();
            for (int i = 0; i < count; i++) {
                spring.read(keys.get(i), "any");
                Object value = a.read(keys.get(i), i + " in round " + round);
                held.put(i, value);
                assertThat(b.read(again.get(i), "a miss"))
                        .as("key %s on the other instance", keys.get(i))
                        .isEqualTo(value);
                int owner = Integer.parseInt(value.toString().replaceFirst(" .*", ""));
                assertThat(owner == i || Objects.deepEquals(keys.get(owner), keys.get(i)))
                        .as("%s has the value of %s", keys.get(i), keys.get(owner))
                        .isTrue();
            }

            boolean puts = random.nextBoolean();
            String put = written + " was put in round " + round;
            for (Host host : List.of(spring, a)) {
                if (puts) {
                    host.things().put(keys.get(written), put);
                } else {
                    host.things().evict(keys.get(written));
                }
            }

            for (int i = 0; i < count; i++) {
                Object key = again.get(i);
                ValueWrapper springs = spring.cache().get(key);
                boolean springReachedIt = springs == null || put.equals(springs.get());
                if (springReachedIt || key.equals(keys.get(written))) {
                    Object old = held.get(i);
                    crossEvictions += i == written ? 0 : 1;
                    assertThat(valueOf(a, key))
                            .as("%s after a write to %s", key, keys.get(written))
                            .isNotEqualTo(old);
                    Eventually.until(() -> !old.equals(valueOf(b, key)));
                }
            }
            assertThat(valueOf(a, again.get(written)))
                    .as("%s", keys.get(written))
                    .isEqualTo(puts ? put : null);
            spring.things().evict(keys.get(written));
            // Once this has arrived, so has any clear before it.
            b.read("last", "old");
            a.things().evict("last");
            b.awaitMiss("last");
        }
        assertThat(crossEvictions).isPositive();
    }

    @Test
    void everyValueComesBackAsFromSpring() throws Exception {
        Host spring = spring(new SetUp());
        Host a = hosts.start();
        Host b = hosts.start();
        for (Object value : Samples.values()) {
            String key = UUID.randomUUID().toString();
            spring.read(key, value);
            a.read(key, value);
            // This is how the other instance learns a class that it has not met.
            b.cache().put(UUID.randomUUID(), value);

            Object springs = spring.read(key, "a miss");
            for (Host corral : List.of(a, b)) {
                assertThat(describe(corral.read(key, "a miss"))).isEqualTo(describe(springs));
            }
            assertThat(describe(springs)).doesNotContain("a miss");
        }
    }

    private Host spring(SetUp setUp) {
        // Spring's writes otherwise return before Redis has them.
        Consumer<GenericApplicationContext> immediate = context -> context.registerBean(
                RedisCacheManagerBuilderCustomizer.class,
                () -> builder -> builder.cacheWriter(RedisCacheWriter.create(
                        context.getBean(RedisConnectionFactory.class), writer -> writer.immediateWrites(true))));
        return hosts.start(
                setUp.beans().andThen(immediate),
                Stream.concat(Stream.of(setUp.settings()), Stream.of("corral.enabled=false"))
                        .toArray(String[]::new));
    }

    private static Object valueOf(Host host, Object key) {
        ValueWrapper found = host.cache().get(key);
        return found == null ? null : found.get();
    }

    private static String describe(Object value) {
        return (value == null ? "" : value.getClass().getName())
                + Arrays.deepToString(new Object[] {value}).replaceAll("@\\p{XDigit}+", "");
    }
}
