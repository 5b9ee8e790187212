package corral.host;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.spring.CacheOperations;
import corral.host.Hosts.Host;
import corral.support.Ports;
import java.lang.reflect.Proxy;
import java.time.Month;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.serializer.StringRedisSerializer;
import org.springframework.http.MediaType;

/** A write reaches every key that Spring or equals would call the same, and a read is answered only for its very key. */
@ExtendWith(OutputCaptureExtension.class)
class KeysTest {

    record Owner(long id, String name) {}

    static final class OnlyConvertible {
        final long id;

        OnlyConvertible(long id) {
            this.id = id;
        }
    }

    static final class Title {
        final long id;
        final Locale language;

        Title(long id, Locale language) {
            this.id = id;
            this.language = language;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Title that && id == that.id;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id);
        }

        @Override
        public String toString() {
            return id + " in " + language;
        }
    }

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** K1. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriteReachesEveryKeyThatPrintsAlike(boolean withRedis) {
        Host a = withRedis ? hosts.start() : hosts.start("spring.data.redis.port=" + Ports.free());
        Host b = withRedis ? hosts.start() : a;
        UUID id = UUID.randomUUID();
        a.read("bystander", "stays");
        for (List<?> alike : List.of(List.of(1L, 1, "1"), List.of(id, id.toString()), List.of(Month.MAY, "MAY"))) {
            for (Object written : alike) {
                alike.forEach(key -> b.read(key, "old"));
                a.things().evict(written);
                alike.forEach(b::awaitMiss);

                a.things().put(written, "put");
                alike.stream().filter(key -> key != written).forEach(b::awaitMiss);
                assertThat(b.read(written, "a miss")).isEqualTo("put");
            }
        }
        assertThat(b.read("bystander", "a miss")).isEqualTo("stays");
    }

    /** K2. */
    public interface Users {
        @Cacheable(cacheNames = "users", key = "'user:' + #id", condition = "#id != null")
        String user(String id);
    }

    /** An HTTP interface client is such a bean. */
    @Test
    void aBeanThatIsAJdkProxyKnowsItsArgumentsByName() {
        AtomicInteger runs = new AtomicInteger();
        Users client = (Users) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Users.class},
                (proxy, method, arguments) -> method.getName().equals("user")
                        ? arguments[0] + " " + runs.incrementAndGet()
                        : method.invoke(runs, arguments));
        Users users = hosts.start(beans -> beans.registerBean(Users.class, () -> client))
                .bean(Users.class);

        assertThat(Stream.of("ann", "bob", "cat", "bob").map(users::user))
                .containsExactly("ann 1", "bob 2", "cat 3", "bob 2");
    }

    @Test
    void theHostsConverterGivesTheText() {
        RedisCacheConfiguration configuration = RedisCacheConfiguration.defaultCacheConfig();
        configuration.configureKeyConverters(converters -> {
            converters.addConverter(Owner.class, String.class, owner -> "owner " + owner.id());
            converters.addConverter(OnlyConvertible.class, String.class, key -> "other " + key.id);
        });
        Host a = hosts.start(configured(configuration));
        Host b = hosts.start(configured(configuration));
        b.read(new Owner(1, "Ann"), "old");
        b.read(new OnlyConvertible(1), "kept");

        a.things().evict(new Owner(1, "Anne"));
        b.awaitMiss(new Owner(1, "Ann"));
        a.things().evict("owner 1");
        b.awaitMiss(new Owner(1, "Ann"));

        assertThat(a.read(new OnlyConvertible(1), "a miss")).isEqualTo("kept");
        assertThat(a.read(new OnlyConvertible(2), "a miss")).isEqualTo("a miss");
    }

    /** K3. */
    @Test
    void equalKeysThatPrintDifferentlyShareNoValueAndAWriteReachesBoth(CapturedOutput log) {
        Host a = hosts.start();
        Host b = hosts.start();
        a.read(new Title(1, Locale.FRENCH), "French");

        assertThat(b.read(new Title(1, Locale.GERMAN), "German")).isEqualTo("German");
        assertThat(b.read(new Title(1, Locale.FRENCH), "a miss")).isEqualTo("French");

        a.things().evict(new Title(1, null));
        b.awaitMiss(new Title(1, Locale.FRENCH));
        a.things().put(new Title(1, Locale.GERMAN), "neu");
        b.awaitMiss(new Title(1, Locale.FRENCH));
        assertThat(b.read(new Title(1, Locale.GERMAN), "a miss")).isEqualTo("neu");
        assertThat(log).containsOnlyOnce("A write to cache 'things' clears it");
    }

    /** K4. The Spring Security keys are in {@code LibraryTypesTest}. */
    @Test
    void aMediaTypeIsAKey() {
        hosts.start().read(MediaType.parseMediaType("text/html;charset=UTF-8"), "kept");

        assertThat(hosts.start().read(MediaType.parseMediaType("text/html;charset=UTF-8"), "a miss"))
                .isEqualTo("kept");
    }

    /** K5. The actuator's endpoint is made of these operations. */
    @ParameterizedTest
    @ValueSource(strings = {"none", "fixed", "computed"})
    void anOperatorTypesAKeyAsSpringPrintsIt(String prefix) {
        RedisCacheConfiguration plain = RedisCacheConfiguration.defaultCacheConfig();
        Host host = hosts.start(configured(
                switch (prefix) {
                    case "fixed" -> plain.prefixCacheNameWith("eu:");
                    case "computed" -> plain.computePrefixWith(name -> "eu:" + name + ":");
                    default -> plain;
                }));
        CacheOperations operations = host.bean(CacheOperations.class);
        host.read(2, "old");
        host.read(3, "stays");

        assertThat(operations.inspect("things", "2").redis()).isNotNull();
        assertThat(operations.invalidate("things", "2")).isTrue();

        assertThat(host.read(2, "new")).isEqualTo("new");
        assertThat(host.read(3, "a miss")).isEqualTo("stays");
    }

    @Test
    void manyKeysThatAllPrintAlikeEachKeepTheirValue() {
        record Mute(int number) {
            @Override
            public String toString() {
                return "mute";
            }
        }
        Host host = hosts.start();
        IntStream.range(0, 50).forEach(i -> host.read(new Mute(i), i));

        IntStream.range(0, 50)
                .forEach(i -> assertThat(host.read(new Mute(i), "a miss")).isEqualTo(i));
        host.things().evict("mute");
        IntStream.range(0, 50)
                .forEach(i -> assertThat(host.read(new Mute(i), "new")).isEqualTo("new"));
    }

    @Test
    void aPrefixThatAKeySerializerAddsKeepsEnvironmentsApart() {
        for (String environment : List.of("staging", "production")) {
            RedisSerializer<String> prefixing = new StringRedisSerializer() {
                @Override
                public byte[] serialize(String key) {
                    return super.serialize(environment + key);
                }
            };
            Host host = hosts.start(configured(RedisCacheConfiguration.defaultCacheConfig()
                    .serializeKeysWith(SerializationPair.fromSerializer(prefixing))));

            assertThat(host.read("key", environment)).isEqualTo(environment);
        }
    }

    @Test
    void aPrefixThatSpringIgnoresSeparatesEntriesAndNotEvictions() {
        var bean = configured(RedisCacheConfiguration.defaultCacheConfig());
        Host plain = hosts.start(bean);
        Host prefixed = hosts.start(bean, "spring.cache.redis.key-prefix=left-over:");
        plain.read("key", "old");
        assertThat(prefixed.read("key", "its own")).isEqualTo("its own");

        prefixed.things().evict("key");

        plain.awaitMiss("key");
    }

    static Consumer<GenericApplicationContext> configured(RedisCacheConfiguration configuration) {
        return context -> context.registerBean(RedisCacheConfiguration.class, () -> configuration);
    }
}
