package corral.cache.redis;

import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.TimeoutOptions;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.async.RedisScriptingAsyncCommands;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A Lettuce client for the host's Redis, with threads of its own, set to fail fast and come back soon. */
final class RedisClients implements AutoCloseable {

    record Commands(StatefulConnection<byte[], byte[]> connection, RedisScriptingAsyncCommands<byte[], byte[]> async) {}

    private static final int MAX_UNANSWERED = 20_000;

    // By default the pause between reconnects grows to 30 s, and Netty caches Docker's DNS for ten minutes.
    private final ClientResources resources = ClientResources.builder()
            .ioThreadPoolSize(2)
            .computationThreadPoolSize(2)
            .reconnectDelay(Delay.exponential(Duration.ZERO, Duration.ofSeconds(1), 2, TimeUnit.MILLISECONDS))
            .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE)
            .nettyCustomizer(new NettyCustomizer() {
                /** Commands that are ready together leave in one system call. A lone one is not held back. */
                @Override
                public void afterChannelInitialized(Channel channel) {
                    channel.pipeline().addFirst(new FlushConsolidationHandler(4, true));
                }
            })
            .build();

    /** Spring's factory is used only to turn Spring's settings into a client. */
    private final LettuceConnectionFactory factory;

    private final AbstractRedisClient client;

    RedisClients(RedisTarget target) {
        LettuceClientConfiguration host = target.client();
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
        factory = new LettuceConnectionFactory(target.servers(), builder.build());
        factory.start();
        client = factory.getRequiredNativeClient();
    }

    Commands connect() {
        if (client instanceof RedisClusterClient cluster) {
            var connection = cluster.connect(ByteArrayCodec.INSTANCE);
            return new Commands(connection, connection.async());
        }
        var connection = ((RedisClient) client).connect(ByteArrayCodec.INSTANCE);
        return new Commands(connection, connection.async());
    }

    StatefulRedisPubSubConnection<String, String> connectForMessages() {
        return client instanceof RedisClusterClient cluster
                ? cluster.connectPubSub()
                : ((RedisClient) client).connectPubSub();
    }

    @Override
    public void close() {
        factory.destroy();
        resources.shutdown(0, 100, TimeUnit.MILLISECONDS).awaitUninterruptibly();
    }

    private static ClientOptions options(RedisTarget target) {
        ClientOptions host = target.client().getClientOptions().orElseGet(ClientOptions::create);
        ClientOptions.Builder options = target.isCluster()
                ? ClusterClientOptions.builder()
                        // This is what finds a Cluster's new primary.
                        .topologyRefreshOptions(clusterRefresh(host)
                                .enablePeriodicRefresh(Duration.ofSeconds(2))
                                .build())
                : ClientOptions.builder();
        return options.sslOptions(host.getSslOptions())
                .protocolVersion(host.getConfiguredProtocolVersion())
                .reauthenticateBehavior(host.getReauthenticateBehaviour())
                .socketOptions(SocketOptions.builder()
                        .connectTimeout(target.connectTimeout())
                        .build())
                // Each caller times its own wait, which spares a timer for every command.
                .timeoutOptions(TimeoutOptions.create())
                // By default, commands wait in an unbounded queue while the connection is down.
                .disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(MAX_UNANSWERED)
                .build();
    }

    private static ClusterTopologyRefreshOptions.Builder clusterRefresh(ClientOptions host) {
        return ClusterTopologyRefreshOptions.builder()
                .dynamicRefreshSources(!(host instanceof ClusterClientOptions cluster)
                        || cluster.getTopologyRefreshOptions().useDynamicRefreshSources());
    }
}
