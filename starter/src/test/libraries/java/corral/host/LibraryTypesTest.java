package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableList;
import com.google.protobuf.Timestamp;
import corral.host.Hosts.Host;
import corral.stranger.Address;
import corral.support.Ports;
import java.io.FileNotFoundException;
import java.net.MalformedURLException;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.cache.annotation.CacheResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.data.redis.autoconfigure.JedisClientConfigurationBuilderCustomizer;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.cache.SpringCacheBasedUserCache;
import org.springframework.security.oauth2.core.oidc.OidcIdToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The keys, values and connection factories of libraries that hosts commonly have. */
class LibraryTypesTest {

    record Grant(String user, SimpleGrantedAuthority authority) {}

    @CacheConfig(cacheNames = "things")
    static class Client {
        private final AtomicInteger runs = new AtomicInteger();

        public int runs() {
            return runs.get();
        }

        @Cacheable
        public Timestamp message(String key) {
            return Timestamp.newBuilder().setSeconds(runs.incrementAndGet()).build();
        }

        @Cacheable
        public JsonNode json(String key) {
            return JsonMapper.shared().readTree("{\"runs\": [%d]}".formatted(runs.incrementAndGet()));
        }

        @Cacheable
        public List<Integer> list(String key) {
            return ImmutableList.of(runs.incrementAndGet(), 0);
        }

        @CacheResult(cacheName = "things", exceptionCacheName = "failures")
        public Address address(String key) throws FileNotFoundException {
            runs.incrementAndGet();
            if (key.equals("nowhere")) {
                throw new FileNotFoundException(key);
            }
            return new Address(key);
        }
    }

    @RegisterExtension
    final Hosts hosts = new Hosts();

    static UserDetails ann() {
        return User.withUsername("ann")
                .password("{noop}secret")
                .roles("ADMIN", "USER")
                .build();
    }

    /** A1. */
    @Test
    void aJedisFactoryGivesItsAddressAndLogin() {
        ServerTest.occupyTheDefaultPort(hosts);
        var server = new RedisStandaloneConfiguration(
                "127.0.0.1", hosts.server("requirepass secret").port());
        server.setPassword("secret");
        Supplier<Host> host = () -> hosts.start(
                Hosts.application(),
                context ->
                        context.registerBean(RedisConnectionFactory.class, () -> new JedisConnectionFactory(server)));

        ServerTest.assertShare(host.get(), host.get());

        assertThat(Hosts.<Long>ask(6379, redis -> redis.dbsize())).isZero();
    }

    @Test
    @SuppressWarnings("deprecation")
    void jedisStartsWithPlainTlsAndIsRefusedIfItsLoginCannotBeSeen() {
        String jedis = "spring.data.redis.client-type=jedis";
        assertThat(hosts.start(jedis, "spring.data.redis.ssl.enabled=true", "spring.data.redis.port=" + Ports.free())
                        .read("key", 1))
                .isEqualTo(1);

        JedisClientConfigurationBuilderCustomizer login =
                builder -> builder.customize(client -> client.password("secret"));
        assertThatThrownBy(() -> hosts.start(
                        context -> context.registerBean(JedisClientConfigurationBuilderCustomizer.class, () -> login),
                        jedis,
                        "spring.data.redis.port="
                                + hosts.server("requirepass secret").port()))
                .rootCause()
                .hasMessageContaining("gets into Redis in a way that Corral cannot see");
    }

    /** K4. */
    @Test
    void aUserOrAnAuthenticationIsAKey() {
        Supplier<List<Object>> keys = () ->
                List.of(ann(), UsernamePasswordAuthenticationToken.authenticated(ann(), null, ann().getAuthorities()));
        Host a = hosts.start();
        keys.get().forEach(key -> a.read(key, key.getClass().getName()));

        Host b = hosts.start();
        keys.get()
                .forEach(key -> assertThat(b.read(key, "a miss"))
                        .isEqualTo(key.getClass().getName()));
    }

    /** V1. */
    @Test
    void springSecuritysValuesAreReadByAnInstanceThatHasNeverSeenOne() throws MalformedURLException {
        Host a = hosts.start();
        Host b = hosts.start();
        OidcIdToken token = new OidcIdToken(
                "token",
                Instant.EPOCH,
                Instant.MAX,
                Map.of("iss", URI.create("https://127.0.0.1").toURL()));
        for (Object value : List.of(ann(), new Grant("ann", new SimpleGrantedAuthority("ADMIN")), token)) {
            a.read(value.getClass().getName(), value);

            assertThat(b.read(value.getClass().getName(), "a miss")).isEqualTo(value);
        }
        new SpringCacheBasedUserCache(a.cache()).putUserInCache(ann());
        assertThat(new SpringCacheBasedUserCache(b.cache())
                        .getUserFromCache("ann")
                        .getPassword())
                .isEqualTo("{noop}secret");
    }

    /** V2. */
    @Test
    void aMessageATreeAnImmutableListAndJCachesResultsAreCached() throws FileNotFoundException {
        Client client =
                hosts.start(context -> context.registerBean(Client.class)).bean(Client.class);

        assertThat(client.message("message")).isEqualTo(client.message("message"));
        assertThat(client.json("json")).isEqualTo(client.json("json"));
        assertThat(client.list("list")).isEqualTo(client.list("list"));
        assertThat(client.address("High Street")).isEqualTo(client.address("High Street"));
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> client.address("nowhere")).isInstanceOf(FileNotFoundException.class);
        }
        assertThat(client.runs()).isEqualTo(5);
    }
}
