package corral.cache.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * A Lettuce client for the host's Redis. It gets there as the host's own does, but has threads of its own, and is set
 * to fail fast and come back soon.
 */
final class RedisClients implements AutoCloseable {

    /** @param timer for the commands' timeouts. The JDK's own will not do, because the host's code may call a cache on its thread. */
    record Commands(
            StatefulConnection<byte[], byte[]> connection,
            RedisClusterAsyncCommands<byte[], byte[]> async,
            ScheduledExecutorService timer) {}

    private static final int MAX_UNANSWERED = 20_000;

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, new DefaultThreadFactory("corral-timeouts", true));
    private final ClientResources resources;

    private final RedisTarget target;
    private final LettuceClientConfiguration configuration;

    /** For the server that was last tried. It is used only to turn Spring's settings into a client. */
    private LettuceConnectionFactory factory;

    private RedisConfiguration servers;

    RedisClients(RedisTarget target) {
        this.target = target;
        timer.setRemoveOnCancelPolicy(true);
        LettuceClientConfiguration host = target.client();
        resources = resources(host.getClientResources());
        var builder = LettuceClientConfiguration.builder()
                .clientResources(resources)
                .clientOptions(options(target))
                .clientName("corral")
                .commandTimeout(target.timeout())
                .shutdownTimeout(Duration.ofMillis(100));
        host.getRedisCredentialsProviderFactory().ifPresent(builder::redisCredentialsProviderFactory);
        if (host.isUseSsl()) {
            var ssl = builder.useSsl().verifyPeer(host.getVerifyMode());
            if (host.isStartTls()) {
                ssl.startTls();
            }
        }
        configuration = builder.build();
        servers = target.candidates().get(0);
        factory = new LettuceConnectionFactory(servers, configuration);
        factory.start();
    }

    Commands connect() {
        if (client() instanceof RedisClusterClient cluster) {
            var connection = cluster.connect(ByteArrayCodec.INSTANCE);
            // Lettuce connects to a shard for its first command, and would reject that command meanwhile.
            CompletableFuture.allOf(connection.getPartitions().stream()
                            .filter(node -> !node.hasNoSlots())
                            .map(node -> connection.getConnectionAsync(
                                    node.getUri().getHost(), node.getUri().getPort()))
                            .toArray(CompletableFuture<?>[]::new))
                    .exceptionally(shardIsAway -> null)
                    .join();
            return new Commands(connection, connection.async(), timer);
        }
        RuntimeException failure = new RedisConnectionException("None of the listed servers is a primary.");
        for (RedisConfiguration candidate : target.candidates()) {
            try {
                var connection = connectTo(candidate);
                Reply role = looksForPrimary() ? roleOf(connection) : null;
                if (role != null && !role.text(0).equals("master")) {
                    connection.close();
                    if (!target.followsReplica()) {
                        continue;
                    }
                    connection = connectTo(target.at(role.text(1), (int) role.number(2)));
                }
                return new Commands(connection, connection.async(), timer);
            } catch (RuntimeException away) {
                failure = away;
            }
        }
        throw failure;
    }

    /** If so, Lettuce's own reconnecting is not enough, because it stays with the one server. */
    boolean looksForPrimary() {
        return target.candidates().size() > 1 || target.followsReplica();
    }

    /** This is what finds a Cluster's new primary, long before the periodic refresh would. */
    void lookAtTopology() {
        if (client() instanceof RedisClusterClient cluster) {
            var unused = cluster.refreshPartitionsAsync();
        }
    }

    StatefulRedisPubSubConnection<String, String> connectForMessages() {
        return client() instanceof RedisClusterClient cluster
                ? cluster.connectPubSub()
                : ((RedisClient) client()).connectPubSub();
    }

    @Override
    public void close() {
        timer.shutdown();
        factory.destroy();
        resources.shutdown(0, 100, TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }

    private AbstractRedisClient client() {
        return factory.getRequiredNativeClient();
    }

    private StatefulRedisConnection<byte[], byte[]> connectTo(RedisConfiguration server) {
        if (!server.equals(servers)) {
            factory.destroy();
            servers = server;
            factory = new LettuceConnectionFactory(server, configuration);
            factory.start();
        }
        return ((RedisClient) client()).connect(ByteArrayCodec.INSTANCE);
    }

    /** "master", or else "slave" and then its primary's host and port. Null if an ACL hides that. */
    private static @Nullable Reply roleOf(StatefulRedisConnection<byte[], byte[]> connection) {
        try {
            return new Reply(connection.sync().role());
        } catch (RedisCommandExecutionException refused) {
            return null;
        } catch (RuntimeException noAnswer) {
            connection.close();
            throw noAnswer;
        }
    }

    private static ClientResources resources(Optional<ClientResources> host) {
        NettyCustomizer hosts = host.map(ClientResources::nettyCustomizer).orElseGet(() -> new NettyCustomizer() {});
        var builder = ClientResources.builder()
                .ioThreadPoolSize(2)
                .computationThreadPoolSize(2)
                // By default the pause between reconnects grows to 30 s, and Netty caches Docker's DNS for ten minutes.
                .reconnectDelay(Delay.exponential(Duration.ZERO, Duration.ofSeconds(1), 2, TimeUnit.MILLISECONDS))
                .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
                .nettyCustomizer(new NettyCustomizer() {
                    @Override
                    public void afterBootstrapInitialized(Bootstrap bootstrap) {
                        hosts.afterBootstrapInitialized(bootstrap);
                    }

                    /** Commands that are ready together leave in one system call. A lone one is not held back. */
                    @Override
                    public void afterChannelInitialized(Channel channel) {
                        channel.pipeline().addFirst(new FlushConsolidationHandler(4, true));
                        hosts.afterChannelInitialized(channel);
                    }
                });
        host.map(ClientResources::socketAddressResolver).ifPresent(builder::socketAddressResolver);
        host.map(ClientResources::addressResolverGroup)
                .filter(group -> group != DefaultClientResources.DEFAULT_ADDRESS_RESOLVER_GROUP)
                .ifPresent(builder::addressResolverGroup);
        return builder.build();
    }

    private static ClientOptions options(RedisTarget target) {
        ClientOptions host = target.client().getClientOptions().orElseGet(ClientOptions::create);
        return (target.isCluster() ? clusterOptions(host) : host.mutate())
                .socketOptions(host.getSocketOptions()
                        .mutate()
                        .connectTimeout(target.connectTimeout())
                        .build())
                .autoReconnect(true)
                // RedisConnection times each command itself.
                .timeoutOptions(TimeoutOptions.create())
                // By default, commands wait in an unbounded queue while the connection is down.
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(MAX_UNANSWERED)
                .build();
    }

    /** The topology is refreshed at the host's period, or else at Lettuce's own of a minute. */
    private static ClientOptions.Builder clusterOptions(ClientOptions host) {
        ClusterClientOptions cluster = host instanceof ClusterClientOptions given
                ? given
                : ClusterClientOptions.builder(host).build();
        ClusterTopologyRefreshOptions refresh = cluster.getTopologyRefreshOptions();
        return cluster.mutate()
                .topologyRefreshOptions(
                        refresh.isPeriodicRefreshEnabled()
                                ? refresh
                                : ClusterTopologyRefreshOptions.builder()
                                        .enablePeriodicRefresh()
                                        .dynamicRefreshSources(refresh.useDynamicRefreshSources())
                                        .closeStaleConnections(refresh.isCloseStaleConnections())
                                        .build());
    }
}
