package corral.cache.redis;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.ClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.DomainSocketConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.SentinelConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.WithHostAndPort;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;

/**
 * Where the host's Redis is and how to get there, with Corral's own timeouts.
 *
 * @param client the host's, whose login, TLS, resolvers and Cluster settings are used
 */
public record RedisTarget(
        RedisConfiguration servers, LettuceClientConfiguration client, Duration timeout, Duration connectTimeout) {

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
                .<RedisConfiguration>map(node -> {
                    var one = new RedisStandaloneConfiguration(node.getHostName(), node.getPort());
                    one.setDatabase(replicated.getDatabase());
                    one.setUsername(replicated.getUsername());
                    one.setPassword(replicated.getPassword());
                    return one;
                })
                .toList();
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
