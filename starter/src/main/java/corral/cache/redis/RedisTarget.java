package corral.cache.redis;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.SslOptions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Where the host's Redis is and how to log in, with Corral's own timeouts.
 *
 * @param client only its TLS and login settings are used
 */
public record RedisTarget(
        RedisConfiguration servers, LettuceClientConfiguration client, Duration timeout, Duration connectTimeout) {

    /** The servers of the host's Lettuce factory, whether Spring Boot made it or the host did. */
    public static RedisTarget of(LettuceConnectionFactory host, Duration timeout, Duration connectTimeout) {
        RedisConfiguration servers;
        if (host.getClusterConfiguration() != null) {
            servers = host.getClusterConfiguration();
        } else if (host.getSentinelConfiguration() != null) {
            servers = host.getSentinelConfiguration();
        } else if (host.getSocketConfiguration() != null) {
            servers = host.getSocketConfiguration();
        } else {
            servers = host.getStandaloneConfiguration();
        }
        return new RedisTarget(servers, host.getClientConfiguration(), timeout, connectTimeout);
    }

    /** The servers under {@code spring.data.redis}, for a host that has another client or a static replica. */
    public static RedisTarget of(
            DataRedisConnectionDetails details, boolean tls, Duration timeout, Duration connectTimeout) {
        RedisConfiguration servers = servers(details);
        RedisConfiguration.WithAuthentication login = (RedisConfiguration.WithAuthentication) servers;
        login.setUsername(details.getUsername());
        login.setPassword(RedisPassword.of(details.getPassword()));
        var client = LettuceClientConfiguration.builder();
        SslBundle bundle = details.getSslBundle();
        if (bundle != null) {
            client.clientOptions(ClientOptions.builder()
                    .sslOptions(SslOptions.builder()
                            .keyManager(bundle.getManagers().getKeyManagerFactory())
                            .trustManager(bundle.getManagers().getTrustManagerFactory())
                            .build())
                    .build());
        }
        if (tls || bundle != null) {
            client.useSsl();
        }
        return new RedisTarget(servers, client.build(), timeout, connectTimeout);
    }

    int database() {
        return RedisConfiguration.getDatabaseOrElse(servers, () -> 0);
    }

    boolean isCluster() {
        return RedisConfiguration.isClusterConfiguration(servers);
    }

    private static RedisConfiguration servers(DataRedisConnectionDetails details) {
        var sentinel = details.getSentinel();
        if (sentinel != null) {
            var servers = new RedisSentinelConfiguration().master(sentinel.getMaster());
            servers.setSentinels(nodes(sentinel.getNodes()));
            servers.setSentinelUsername(sentinel.getUsername());
            servers.setSentinelPassword(RedisPassword.of(sentinel.getPassword()));
            servers.setDatabase(sentinel.getDatabase());
            return servers;
        }
        var cluster = details.getCluster();
        if (cluster != null) {
            var servers = new RedisClusterConfiguration();
            servers.setClusterNodes(nodes(cluster.getNodes()));
            return servers;
        }
        var replicated = details.getMasterReplica();
        var standalone = Objects.requireNonNull(details.getStandalone());
        var primary = replicated != null
                ? replicated.getNodes().get(0)
                : new DataRedisConnectionDetails.Node(standalone.getHost(), standalone.getPort());
        var servers = new RedisStandaloneConfiguration(primary.host(), primary.port());
        servers.setDatabase(standalone.getDatabase());
        return servers;
    }

    private static List<RedisNode> nodes(List<DataRedisConnectionDetails.Node> nodes) {
        return nodes.stream()
                .map(node -> new RedisNode(node.host(), node.port()))
                .toList();
    }
}
