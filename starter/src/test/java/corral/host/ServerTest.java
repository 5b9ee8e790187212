package corral.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.Named.named;

import corral.cache.Corral;
import corral.cache.spring.CacheOperations;
import corral.host.Hosts.Host;
import corral.support.Eventually;
import corral.support.Ports;
import corral.support.RedisServer;
import corral.support.TcpProxy;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.resource.NettyCustomizer;
import io.lettuce.core.resource.SocketAddressResolver;
import io.netty.channel.Channel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.mockito.AdditionalAnswers;
import org.mockito.Mockito;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;

/** Corral uses the Redis that the host's connection factory uses, or does not start. */
@ExtendWith(OutputCaptureExtension.class)
class ServerTest {

    private static final String LOCAL = "127.0.0.1";

    @RegisterExtension
    final Hosts hosts = new Hosts();

    /** Ways to give the address in a bean. Each is handed the port. */
    static Stream<Named<BiConsumer<GenericApplicationContext, Integer>>> factories() {
        return Stream.of(
                named(
                        "a fixed primary and replicas",
                        (context, port) -> context.registerBean(
                                LettuceConnectionFactory.class,
                                () -> new LettuceConnectionFactory(
                                        new RedisStaticMasterReplicaConfiguration(LOCAL, port)))),
                named(
                        "a URI",
                        (context, port) -> context.registerBean(
                                LettuceConnectionFactory.class,
                                () -> new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(
                                        "redis://127.0.0.1:" + port)))),
                named(
                        "declared by its interface, and lazy",
                        (context, port) -> context.registerBean(
                                RedisConnectionFactory.class, () -> lettuce(port), bean -> bean.setLazyInit(true))),
                named(
                        "behind a proxy",
                        (context, port) -> context.registerBean(RedisConnectionFactory.class, () ->
                                (RedisConnectionFactory) new ProxyFactory(lettuce(port)).getProxy())),
                named("two with no primary", (context, port) -> {
                    context.registerBean("sessions", LettuceConnectionFactory.class, () -> lettuce(Ports.free()));
                    context.registerBean("redisConnectionFactory", LettuceConnectionFactory.class, () -> lettuce(port));
                }));
    }

    /** A running factory that is not a bean. */
    private static final class Elsewhere extends LettuceConnectionFactory implements AutoCloseable {
        Elsewhere(int port) {
            super(LOCAL, port);
            start();
        }

        @Override
        public void close() {
            destroy();
        }
    }

    static LettuceConnectionFactory lettuce(int port) {
        return new LettuceConnectionFactory(LOCAL, port);
    }

    /** A1. */
    @ParameterizedTest
    @MethodSource("factories")
    void theAddressMayBeInABean(BiConsumer<GenericApplicationContext, Integer> factory, CapturedOutput log) {
        occupyTheDefaultPort(hosts);
        int port = hosts.redis().port();
        Consumer<GenericApplicationContext> beans = context -> factory.accept(context, port);

        assertShare(
                hosts.start(Hosts.application(), beans, "spring.main.lazy-initialization=true"),
                hosts.start(Hosts.application(), beans));

        assertThat(Hosts.<Long>ask(port, redis -> redis.dbsize())).isPositive();
        assertThat(Hosts.<Long>ask(6379, redis -> redis.dbsize())).isZero();
        assertThat(log).contains("Corral serves the cache annotations, with Redis at 127.0.0.1:" + port);
    }

    /** A2. */
    @Test
    void bootsRedisConfigurationMayBeExcluded() {
        int port = hosts.redis().port();
        Consumer<GenericApplicationContext> beans = context ->
                context.registerBean(RedisConnectionFactory.class, () -> lettuce(port), bean -> bean.setLazyInit(true));
        String excluded =
                "spring.autoconfigure.exclude=org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration";

        Host host = hosts.start(beans, excluded);

        assertThat(host.context().containsBean("redisTemplate")).isFalse();
        assertShare(host, hosts.start(beans, excluded));
    }

    @Test
    void ofSeveralFactoriesTheHostMustNameOne() {
        int port = hosts.redis().port();
        int other = hosts.server("").port();
        Consumer<GenericApplicationContext> beans = context -> {
            context.registerBean("sessions", LettuceConnectionFactory.class, () -> lettuce(port));
            context.registerBean("caching", LettuceConnectionFactory.class, () -> lettuce(other));
        };
        assertThatThrownBy(() -> hosts.start(beans))
                .rootCause()
                .hasMessageContainingAll("corral.redis.connection-factory is needed", "[sessions, caching]");
        assertThatThrownBy(() -> hosts.start(beans, "corral.redis.connection-factory=cache"))
                .rootCause()
                .hasMessageContaining("cannot be 'cache'");

        hosts.start(beans, "corral.redis.connection-factory=caching").read("key", 1);

        assertThat(Hosts.<Long>ask(port, redis -> redis.dbsize())).isZero();
        assertThat(Hosts.<Long>ask(other, redis -> redis.dbsize())).isPositive();
    }

    @Test
    void aFactoryThatHidesItsAddressNeedsASetting() {
        occupyTheDefaultPort(hosts);
        Consumer<GenericApplicationContext> beans = context ->
                context.registerBean(RedisConnectionFactory.class, () -> Mockito.mock(RedisConnectionFactory.class));
        assertThatThrownBy(() -> hosts.start(Hosts.application(), beans))
                .hasStackTraceContaining("spring.data.redis.url or spring.data.redis.host is needed");

        assertShare(
                hosts.start(beans),
                hosts.start(
                        Hosts.application(),
                        beans,
                        "spring.data.redis.url=redis://127.0.0.1:"
                                + hosts.redis().port()));
    }

    @Test
    void aFactoryThatHidesItsAddressMustLeadWhereTheSettingsDo() {
        Elsewhere elsewhere = hosts.closing(new Elsewhere(hosts.server("").port()));
        RedisConnectionFactory wrapper =
                Mockito.mock(RedisConnectionFactory.class, AdditionalAnswers.delegatesTo(elsewhere));
        Consumer<GenericApplicationContext> beans =
                context -> context.registerBean(RedisConnectionFactory.class, () -> wrapper);
        assertThatThrownBy(() -> hosts.start(beans))
                .rootCause()
                .hasMessageContaining(
                        "leads to another Redis than 127.0.0.1:" + hosts.redis().port());

        assertThatThrownBy(() -> hosts.start(beans, "spring.data.redis.port=" + Ports.free()))
                .rootCause()
                .hasMessageContaining("Connection refused");

        // As Testcontainers and Docker Compose give it.
        DataRedisConnectionDetails details = new DataRedisConnectionDetails() {
            @Override
            public Standalone getStandalone() {
                return Standalone.of(LOCAL, elsewhere.getPort());
            }
        };
        hosts.start(beans.andThen(context -> context.registerBean(DataRedisConnectionDetails.class, () -> details)))
                .read("key", 1);

        assertThat(Hosts.<Long>ask(hosts.redis().port(), redis -> redis.dbsize()))
                .isZero();
    }

    @Test
    void aFactoryThatNeedsATenantIsRefused() {
        RedisConnectionFactory routing = Mockito.mock(RedisConnectionFactory.class);
        Mockito.when(routing.getConnection()).thenThrow(new IllegalStateException("This thread has no tenant"));

        assertThatThrownBy(
                        () -> hosts.start(context -> context.registerBean(RedisConnectionFactory.class, () -> routing)))
                .rootCause()
                .hasMessageContaining("may choose a server for each caller");
    }

    @Test
    void theFactoryOfACustomizersWriterIsFollowed() {
        Elsewhere elsewhere = hosts.closing(new Elsewhere(hosts.server("").port()));
        RedisCacheManagerBuilderCustomizer writer =
                builder -> builder.cacheWriter(RedisCacheWriter.nonLockingRedisCacheWriter(elsewhere));

        hosts.start(context -> context.registerBean(RedisCacheManagerBuilderCustomizer.class, () -> writer))
                .read("key", 1);

        assertThat(Hosts.<Long>ask(elsewhere.getPort(), redis -> redis.dbsize()))
                .isPositive();
    }

    @Test
    void withReadFromTheAddressMayBeAReplicas() {
        String port = "spring.data.redis.port="
                + hosts.server("replicaof 127.0.0.1 " + hosts.redis().port()).port();
        String readFrom = "spring.data.redis.lettuce.read-from=replica-preferred";

        assertShare(hosts.start(port, readFrom), hosts.start(port, readFrom));
    }

    @Test
    void withReadFromAnAclMayHideTheServersRole() {
        String port = "spring.data.redis.port="
                + hosts.server("user default on nopass ~* &* +@all -@admin").port();
        String readFrom = "spring.data.redis.lettuce.read-from=replica-preferred";

        assertShare(hosts.start(port, readFrom), hosts.start(port, readFrom));
    }

    @Test
    void aCustomizerMayReadATypedCacheAsItIsMade() {
        Host host = hosts.start(context -> context.registerBean(RedisCacheManagerBuilderCustomizer.class, () -> {
            Long seconds =
                    context.getBean(Corral.class).cache("settings", Long.class).get("ttl", key -> 60L);
            return builder -> builder.cacheDefaults(builder.cacheDefaults().entryTtl(Duration.ofSeconds(seconds)));
        }));

        assertShare(host, hosts.start());
    }

    @Test
    void anAclForTheHostsPrefixIsEnough() {
        String[] settings = {
            "spring.data.redis.port="
                    + hosts.server("user default on nopass resetkeys resetchannels ~shop:* &shop:* +@all")
                            .port(),
            "spring.cache.redis.key-prefix=shop:"
        };

        assertShare(hosts.start(settings), hosts.start(settings));
    }

    /** A3. */
    @Test
    void shardsMayStandBehindOneEndpoint(CapturedOutput log) {
        String port = "spring.data.redis.port=" + cluster(hosts).port();

        assertShare(hosts.start(port), hosts.start(port));

        assertThat(log).doesNotContain("CROSSSLOT");
    }

    @Test
    void aScriptsMessageThatIsRefusedIsSentByTheClient() {
        TcpProxy proxy = proxyTo(hosts.redis());
        proxy.rewrite("'PUBLISH'", "'REFUSED'");
        Host host = hosts.start("spring.data.redis.port=" + proxy.port());
        List<String> heard = new CopyOnWriteArrayList<>();
        var listener = hosts.closing(hosts.closing(
                        RedisClient.create("redis://127.0.0.1:" + hosts.redis().port()))
                .connectPubSub());
        listener.addListener(new RedisPubSubAdapter<>() {
            @Override
            public void message(String channel, String message) {
                heard.add(message);
            }
        });
        listener.sync().subscribe("corral:changes");
        host.read("key", 1);

        host.things().evict("key");
        host.things().clear();

        Eventually.until(() -> heard.size() == 2);
        assertThat(host.bean(CacheOperations.class).health("things").degraded()).isFalse();
    }

    /** The first is a number that comes as the text of a float. */
    @ParameterizedTest
    @ValueSource(strings = {"return {now..'','',", "return {{},'',"})
    void aReplyOfAnotherKindFailsNoCall(String reply) {
        TcpProxy proxy = proxyTo(hosts.redis());
        String usual = "return {now, last_change and last_change[1] or '',";
        proxy.rewrite(usual, reply + " ".repeat(usual.length() - reply.length()));
        Host host = hosts.start("spring.data.redis.port=" + proxy.port());

        assertThat(host.read("key", 1)).isEqualTo(1);
        assertThat(host.read("key", 2)).isEqualTo(1);
        assertThat(host.bean(CacheOperations.class).health("things").redisCause())
                .isEqualTo(reply.contains("now") ? "" : "It has sent a reply that cannot be read.");
    }

    @Test
    void aRedisBeforeSixPointTwoIsRefused() {
        String version = Hosts.ask(hosts.redis().port(), redis -> redis.info("server"))
                .replaceAll("(?s).*(redis_version:\\d\\.\\d).*", "$1");
        TcpProxy proxy = proxyTo(hosts.redis());
        proxy.rewrite(version, "redis_version:6.0");

        assertThatThrownBy(() -> hosts.start("spring.data.redis.port=" + proxy.port()))
                .hasStackTraceContaining(
                        "Corral needs Redis 6.2 or later, and the server at 127.0.0.1:%d is 6.0", proxy.port());
    }

    @Test
    void theHostsResolverAndNettyCustomizerAreUsed() {
        int port = hosts.redis().port();
        AtomicInteger channels = new AtomicInteger();
        ClientResourcesBuilderCustomizer resources =
                builder -> builder.socketAddressResolver(new SocketAddressResolver() {
                            @Override
                            public SocketAddress resolve(RedisURI uri) {
                                return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
                            }
                        })
                        .nettyCustomizer(new NettyCustomizer() {
                            @Override
                            public void afterChannelInitialized(Channel channel) {
                                channels.incrementAndGet();
                            }
                        });

        assertShare(
                hosts.start(
                        context -> context.registerBean(ClientResourcesBuilderCustomizer.class, () -> resources),
                        "spring.data.redis.port=" + Ports.free()),
                hosts.start());

        assertThat(channels).hasValue(2);
    }

    @Test
    void aClustersNodeFilterIsUsedAndItsTopologyIsLeftAloneWhileAllIsWell() {
        int port = cluster(hosts).port();
        AtomicInteger looks = new AtomicInteger();
        LettuceClientOptionsBuilderCustomizer options =
                builder -> ((ClusterClientOptions.Builder) builder).nodeFilter(node -> looks.incrementAndGet() > 0);
        Host host = hosts.start(
                context -> context.registerBean(LettuceClientOptionsBuilderCustomizer.class, () -> options),
                "spring.data.redis.cluster.nodes=127.0.0.1:" + port);
        host.read("key", 1);
        int atFirst = looks.get();
        long catchUps = calls(port, "hmget");

        Eventually.until(() -> calls(port, "hmget") >= catchUps + 3);

        assertThat(looks).hasPositiveValue().hasValue(atFirst);
    }

    @Test
    void ofAFixedListThePrimaryIsFoundAlsoAfterAFailoverAndWithTheHostsCredentials() {
        String login = "user shop on >secret ~* &* +@all\n";
        RedisServer primary = hosts.server(login);
        RedisServer replica = hosts.server(login + "replicaof 127.0.0.1 " + primary.port());
        LettuceClientConfigurationBuilderCustomizer credentials =
                builder -> builder.redisCredentialsProviderFactory(new RedisCredentialsProviderFactory() {
                    @Override
                    public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration servers) {
                        return RedisCredentialsProvider.from(() -> RedisCredentials.just("shop", "secret"));
                    }
                });
        Consumer<GenericApplicationContext> beans =
                context -> context.registerBean(LettuceClientConfigurationBuilderCustomizer.class, () -> credentials);
        String nodes = "spring.data.redis.masterreplica.nodes=127.0.0.1:%d,127.0.0.1:%d"
                .formatted(replica.port(), primary.port());
        Host a = hosts.start(beans, nodes);
        Host b = hosts.start(beans, nodes);
        assertShare(a, b);
        assertThat(Hosts.<String>ask(primary.port(), redis -> redis.clientList()))
                .contains("user=shop");

        primary.close();
        Hosts.ask(replica.port(), redis -> redis.replicaofNoOne());

        b.read("after", "old");
        a.things().evict("after");
        b.awaitMiss("after");
    }

    /** A4. */
    @Test
    void applicationsThatShareACacheNameHearEachOthersEvictionsAndKeepTheirOwnEntries() {
        Host shop = hosts.start();
        Host admin = hosts.start("spring.application.name=admin");
        Host staging = hosts.start("spring.application.name=admin", "spring.cache.redis.key-prefix=staging:");
        Stream.of(shop, admin, staging)
                .forEach(host -> assertThat(host.read(7L, host.toString())).isEqualTo(host.toString()));

        admin.things().evict(7L);
        shop.awaitMiss(7L);
        admin.things().put(7L, "admin's");
        shop.awaitMiss(7L);
        admin.things().clear();
        shop.awaitMiss(7L);

        assertThat(hosts.start("spring.application.name=admin", "spring.cache.redis.key-prefix=staging:")
                        .read(7L, "a miss"))
                .isEqualTo(staging.toString());
    }

    @Test
    void anEvictionHoldsForAnApplicationWhoseEntriesLiveLonger() {
        Host admin = hosts.start("spring.application.name=admin", "corral.defaults.ttl=1s");
        Host shop = hosts.start("corral.defaults.ttl=10h");
        admin.things().evict("connects");
        shop.read("key", "old");

        admin.things().evict("key");
        // As when all that the eviction left has expired.
        hosts.ask(redis -> redis.del("corral:things:{key}:invalidated", "corral:things:{key}:fence"));

        assertThat(hosts.start("corral.defaults.ttl=10h").read("key", "new")).isEqualTo("new");
    }

    /** An entry, an eviction, a put and a clear each get from one to the other. */
    static void assertShare(Host a, Host b) {
        a.read("key", "first");
        assertThat(b.read("key", "a miss")).isEqualTo("first");
        a.things().evict("key");
        b.awaitMiss("key");
        a.things().put("key", "put");
        Eventually.until(() -> "put".equals(b.cache().get("key", String.class)));
        a.things().clear();
        b.awaitMiss("key");
    }

    /** If Corral did fall back on Redis's usual port, it must find a server of the test's there, and nobody else's. */
    static void occupyTheDefaultPort(Hosts hosts) {
        assumeTrue(Ports.isFree(6379), "Something else listens on port 6379");
        hosts.closing(RedisServer.process(6379, ""));
    }

    /** One node that has every slot. */
    static RedisServer cluster(Hosts hosts) {
        RedisServer server = hosts.server("cluster-enabled yes\ncluster-announce-ip 127.0.0.1");
        Hosts.ask(
                server.port(),
                redis -> redis.clusterAddSlots(IntStream.range(0, 16384).toArray()));
        Eventually.until(
                () -> Hosts.ask(server.port(), redis -> redis.clusterInfo()).contains("cluster_state:ok"));
        return server;
    }

    private TcpProxy proxyTo(RedisServer server) {
        return hosts.closing(new TcpProxy(LOCAL, server.port()));
    }

    private static long calls(int port, String command) {
        return Long.parseLong(Hosts.ask(port, redis -> redis.info("commandstats"))
                .replaceAll("(?s).*cmdstat_" + command + ":calls=(\\d+).*", "$1"));
    }
}
