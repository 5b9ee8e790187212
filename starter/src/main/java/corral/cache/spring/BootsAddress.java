package corral.cache.spring;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.util.ClassUtils;

/**
 * Where Spring Boot thinks that Redis is, from {@code spring.data.redis}, Docker Compose or Testcontainers. Boot 3 and 4
 * have different interfaces for this with the same getters, so it is read by the getters' names.
 */
record BootsAddress(Object details) {

    static final List<String> INTERFACES = List.of(
            "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails",
            "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails");

    static Optional<BootsAddress> in(BeanFactory beans) {
        ClassLoader loader = BootsAddress.class.getClassLoader();
        return INTERFACES.stream()
                .filter(name -> ClassUtils.isPresent(name, loader))
                .flatMap(name -> Stream.ofNullable(beans.getBeanProvider(ClassUtils.resolveClassName(name, loader))
                        .getIfUnique()))
                .findFirst()
                .map(BootsAddress::new);
    }

    /** False if it is only Boot's default of localhost. */
    boolean isGivenIn(Environment environment) {
        return !details.getClass().getSimpleName().startsWith("Properties")
                || Stream.of("sentinel", "cluster", "masterReplica").anyMatch(kind -> read(kind) != null)
                || Stream.of("url", "host", "port")
                        .anyMatch(name -> CacheSettings.text(environment, "spring.data.redis." + name) != null);
    }

    @Nullable
    SslBundle sslBundle() {
        // Boot 3 has it beside the address.
        return (SslBundle) Stream.of("", "sentinel.", "cluster.", "standalone.")
                .flatMap(place -> Stream.ofNullable(read(place + "sslBundle")))
                .findFirst()
                .orElse(null);
    }

    RedisConfiguration servers() {
        RedisConfiguration servers;
        String kind = Stream.of("sentinel", "cluster", "masterReplica")
                .filter(each -> read(each) != null)
                .findFirst()
                .orElse("standalone");
        switch (kind) {
            case "sentinel" -> {
                var sentinel = new RedisSentinelConfiguration().master(String.valueOf(read("sentinel.master")));
                sentinel.setSentinels(nodesOf(kind));
                sentinel.setSentinelUsername((String) read("sentinel.username"));
                sentinel.setSentinelPassword(RedisPassword.of((String) read("sentinel.password")));
                servers = sentinel;
            }
            case "cluster" -> {
                var cluster = new RedisClusterConfiguration();
                cluster.setClusterNodes(nodesOf(kind));
                servers = cluster;
            }
            case "masterReplica" -> {
                List<RedisNode> nodes = nodesOf(kind);
                var listed = new RedisStaticMasterReplicaConfiguration(hostOf(nodes.get(0)), portOf(nodes.get(0)));
                nodes.stream().skip(1).forEach(node -> listed.addNode(hostOf(node), portOf(node)));
                servers = listed;
            }
            default -> {
                RedisNode one = nodeOf(Objects.requireNonNull(read(kind)));
                servers = new RedisStandaloneConfiguration(hostOf(one), portOf(one));
            }
        }
        ((RedisConfiguration.WithAuthentication) servers).setUsername((String) read("username"));
        ((RedisConfiguration.WithAuthentication) servers).setPassword(RedisPassword.of((String) read("password")));
        if (servers instanceof RedisConfiguration.WithDatabaseIndex numbered
                && read(kind + ".database") instanceof Integer number) {
            numbered.setDatabase(number);
        }
        return servers;
    }

    private List<RedisNode> nodesOf(String kind) {
        return ((List<?>) Objects.requireNonNull(read(kind + ".nodes")))
                .stream().map(BootsAddress::nodeOf).toList();
    }

    private static RedisNode nodeOf(Object node) {
        BeanWrapper getters = new BeanWrapperImpl(node);
        return new RedisNode(String.valueOf(getters.getPropertyValue("host")), (Integer)
                Objects.requireNonNull(getters.getPropertyValue("port")));
    }

    private static String hostOf(RedisNode node) {
        return Objects.requireNonNull(node.getHost());
    }

    private static int portOf(RedisNode node) {
        return Objects.requireNonNull(node.getPort());
    }

    /** Null also if this version of Boot has no such getter. */
    private @Nullable Object read(String path) {
        BeanWrapper getters = new BeanWrapperImpl(details);
        return getters.isReadableProperty(path) ? getters.getPropertyValue(path) : null;
    }
}
