package corral.host;

import static corral.host.KeysTest.configured;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Corral;
import corral.host.Hosts.Host;
import corral.stranger.Address;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.serializer.JacksonJsonRedisSerializer;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;
import reactor.core.publisher.Flux;

/** The values that need no library of their own. {@code LibraryTypesTest} has the rest. */
@ExtendWith(OutputCaptureExtension.class)
class ValuesTest {

    public static class Total {
        private transient int cents;

        public int getCents() {
            return cents;
        }

        public void setCents(int cents) {
            this.cents = cents;
        }
    }

    record Reply<T>(T body) {}

    static final class Names extends ArrayList<String> {}

    record Summary(String title) {}

    record Detail(String text) {}

    record Token(int expiresAt, List<String> scopes) {
        static final AtomicInteger NOW = new AtomicInteger();

        Token {
            if (expiresAt <= NOW.get()) {
                throw new IllegalArgumentException("It has expired.");
            }
        }
    }

    /** The methods of one key before and after a deploy. */
    @CacheConfig(cacheNames = "things")
    static class Typed {

        @Cacheable
        public Map<String, Integer> byName(String key) {
            return Map.of("1", 1);
        }

        @Cacheable
        public Map<Long, Integer> byId(String key) {
            return Map.of(1L, 1);
        }

        @Cacheable
        public Reply<Summary> summary(String key) {
            return new Reply<>(new Summary("short"));
        }

        @Cacheable
        public Reply<Detail> detail(String key) {
            return new Reply<>(new Detail("long"));
        }

        @Cacheable
        public Reply<?> anything(String key) {
            return new Reply<>("text");
        }

        @Cacheable
        public Names names(String key) {
            return new Names();
        }

        @CachePut
        @SuppressWarnings("NonApiType")
        public ArrayList<Summary> save(String key) {
            return new ArrayList<>(List.of(new Summary("saved")));
        }

        @Cacheable
        public List<Summary> list(String key) {
            return List.of(new Summary("loaded"));
        }

        @Cacheable
        public Flux<Summary> flux(String key) {
            return Flux.just(new Summary("streamed"));
        }
    }

    private static final Consumer<GenericApplicationContext> TYPED = context -> context.registerBean(Typed.class);

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** V2. */
    @Test
    void aLibrarysClassIsCachedAndAnotherInstanceLearnsItByRunningTheMethodOnce() {
        Host a = hosts.start();
        Host b = hosts.start();
        Map<String, Object> value = Map.of("home", new Address("High Street"));
        Stream.of("one", "two").forEach(key -> a.read(key, value));

        assertThat(a.read("one", "a miss")).isEqualTo(value);
        assertThat(b.read("one", List.of(new Address("ran")))).isEqualTo(List.of(new Address("ran")));
        assertThat(b.read("two", "a miss")).isEqualTo(value);
    }

    /** V3. */
    @Test
    void askingForAClassAllowsIt() {
        hosts.start().cache().put("key", new Address("High Street"));

        assertThat(hosts.start().cache().get("key", Address.class)).isEqualTo(new Address("High Street"));
    }

    /** V4. */
    @Test
    void theHostsSerializerIsUsed() {
        var json = serializingWith(new JacksonJsonRedisSerializer<>(Total.class));
        Host a = hosts.start(json);
        Total total = new Total();
        total.setCents(7);
        a.read("key", total);

        for (Host host : List.of(a, hosts.start(json))) {
            assertThat(host.read("key", "a miss"))
                    .isInstanceOfSatisfying(
                            Total.class, hit -> assertThat(hit.getCents()).isEqualTo(7));
        }
        assertThat(hosts.start().read("key", "a miss after the serializer has changed"))
                .asString()
                .startsWith("a miss");
    }

    @Test
    void aSerializerThatLosesTheClassIsNamed(CapturedOutput log) {
        Typed typed = hosts.start(TYPED.andThen(serializingWith(new JacksonJsonRedisSerializer<>(Object.class))))
                .bean(Typed.class);

        Stream.of(1, 2, 3)
                .forEach(call -> assertThat(typed.summary("key").body().title()).isEqualTo("short"));

        assertThat(log).containsOnlyOnce("see that your serializer records the classes");
    }

    /** V5. */
    @Test
    void anAccessOrderedMapStaysOne() {
        Map<String, Integer> recent = new LinkedHashMap<>(4, 0.75f, true);
        recent.put("a", 1);
        recent.put("b", 2);
        Host host = hosts.start();
        host.read("key", recent);

        Map<?, ?> hit = (Map<?, ?>) host.read("key", "a miss");
        assertThat(hit.get("a")).isEqualTo(1);

        assertThat(hit).hasToString("{b=2, a=1}");
    }

    /** V6. */
    @Test
    void anEntryForOtherTypeArgumentsIsAMiss() {
        Typed before = hosts.start(TYPED).bean(Typed.class);
        Typed after = hosts.start(TYPED).bean(Typed.class);
        before.byName("map");
        before.summary("reply");
        before.anything("wildcard");
        before.names("subclass");

        assertThat(after.summary("wildcard")).isEqualTo(new Reply<>(new Summary("short")));
        assertThat(after.list("subclass")).hasSize(1);
        assertThat(after.byId("map")).isEqualTo(Map.of(1L, 1));
        assertThat(after.detail("reply")).isEqualTo(new Reply<>(new Detail("long")));
    }

    @Test
    void methodsAndPlainCodeWithTheSameTypeArgumentsShareAnEntry() {
        Host host = hosts.start(TYPED);
        Typed typed = host.bean(Typed.class);
        List<Summary> saved = typed.save("saved");
        host.cache().put("put", saved);

        assertThat(typed.list("saved")).isEqualTo(saved);
        assertThat(typed.flux("saved").collectList().block()).isEqualTo(saved);
        assertThat(host.cache().get("saved").get()).isEqualTo(saved);
        assertThat(host.cache().putIfAbsent("saved", "other").get()).isEqualTo(saved);
        assertThat(typed.list("put")).isEqualTo(saved);
    }

    /** V7. */
    @Test
    void aValueThatNoLongerDecodesIsAMiss() {
        Host host = hosts.start();
        var typed = host.bean(Corral.class).cache("tokens", Token.class);
        Token token = new Token(Token.NOW.get() + 1, new ArrayList<>());
        for (String key : List.of("one", "two")) {
            host.read(key, token);
            typed.put(key, token);
        }

        Token.NOW.incrementAndGet();

        Token next = new Token(Token.NOW.get() + 1, new ArrayList<>());
        assertThat(host.read("one", next)).isEqualTo(next);
        assertThat(host.read("one", "a miss")).isEqualTo(next);
        assertThat(host.cache().get("two")).isNull();
        assertThat(typed.get("one", key -> next)).isEqualTo(next);
        assertThat(typed.fetch("two", key -> next).value()).isEqualTo(next);
    }

    @Test
    void whatCannotBeCachedGoesToItsCallerAndIsCountedAndLoggedOnce(CapturedOutput log) {
        MeterRegistry meters = new SimpleMeterRegistry();
        Host host = hosts.start(
                context -> context.registerBean(MeterRegistry.class, () -> meters),
                "corral.defaults.max-value-size=1KB");
        for (int i = 0; i < 2; i++) {
            for (Object value : List.of(Thread.currentThread(), System.in, new byte[2000 + i])) {
                assertThat(host.read("key " + i + value.getClass(), value)).isSameAs(value);
            }
            assertThat(host.read(new Object(), i)).isEqualTo(i);
        }

        assertThat(Stream.of("key", "value", "size")
                        .map(reason -> meters.get("corral.cache.uncached")
                                .tag("reason", reason)
                                .functionCounter()
                                .count()))
                .containsExactly(2.0, 4.0, 2.0);
        assertThat(log)
                .containsOnlyOnce("Thread cannot be cached")
                .containsOnlyOnce("InputStream cannot be cached")
                .containsOnlyOnce("max-value-size is 1024. Raise that")
                .containsOnlyOnce("java.lang.Object cannot be a key");
    }

    private static Consumer<GenericApplicationContext> serializingWith(RedisSerializer<?> serializer) {
        return configured(RedisCacheConfiguration.defaultCacheConfig()
                .serializeValuesWith(SerializationPair.fromSerializer(serializer)));
    }
}
