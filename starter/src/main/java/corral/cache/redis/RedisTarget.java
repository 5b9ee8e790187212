package corral.cache.redis;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.ClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.DomainSocketConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.SentinelConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithHostAndPort;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;

/**
 * Where the host's Redis is and how to get there, with Corral's own timeouts.
 *
 * @param client the host's, whose login, TLS, resolvers and Cluster settings are used
 * @param unsure the host's factory if Corral could not see all of its settings, for the {@link SameServerCheck}
 * @param isNamed false if the address is only Boot's default
 */
public record RedisTarget(
        RedisConfiguration servers,
        LettuceClientConfiguration client,
        @Nullable RedisConnectionFactory unsure,
        boolean isNamed,
        Duration timeout,
        Duration connectTimeout) {

    /** The setting that names a factory bean. */
    public static final String CHOICE = "corral.redis.connection-factory";

    int database() {
        return RedisConfiguration.getDatabaseOrElse(servers, () -> 0);
    }

    boolean isCluster() {
        return RedisConfiguration.isClusterConfiguration(servers);
    }

    /** The ways to the primary. A fixed list of a primary and its replicas has several, since any may be it by now. */
    List<RedisConfiguration> candidates() {
        if (!(servers instanceof RedisStaticMasterReplicaConfiguration replicated)) {
            return List.of(servers);
        }
        return replicated.getNodes().stream()
                .map(node -> at(node.getHostName(), node.getPort()))
                .toList();
    }

    /** Another server with the same login and database. */
    RedisConfiguration at(String host, int port) {
        var one = new RedisStandaloneConfiguration(host, port);
        one.setDatabase(database());
        one.setUsername(RedisConfiguration.getUsernameOrElse(servers, () -> null));
        one.setPassword(RedisConfiguration.getPasswordOrElse(servers, RedisPassword::none));
        return one;
    }

    /** With {@code read-from}, Lettuce asks the server that it is given where the primary is. */
    boolean followsReplica() {
        return servers instanceof RedisStandaloneConfiguration
                && client.getReadFrom().isPresent();
    }

    /** For the log, so it has no password. */
    String address() {
        return candidates().stream().map(RedisTarget::addressOf).collect(Collectors.joining(" or "))
                + (database() == 0 ? "" : ", database " + database());
    }

    private static String addressOf(RedisConfiguration servers) {
        if (servers instanceof ClusterConfiguration cluster) {
            return addressesOf(cluster.getClusterNodes()) + " (Cluster)";
        } else if (servers instanceof SentinelConfiguration sentinel) {
            return addressesOf(sentinel.getSentinels()) + " (Sentinel)";
        } else if (servers instanceof DomainSocketConfiguration socket) {
            return socket.getSocket();
        }
        return servers instanceof WithHostAndPort one ? one.getHostName() + ":" + one.getPort() : servers.toString();
    }

    private static String addressesOf(Collection<RedisNode> nodes) {
        return nodes.stream().map(RedisNode::asString).collect(Collectors.joining(", "));
    }
}
