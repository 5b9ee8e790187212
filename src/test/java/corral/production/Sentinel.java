package corral.production;

import corral.support.Eventually;
import corral.support.Ports;
import corral.support.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import java.util.List;

/** A primary, its replica and a sentinel. */
final class Sentinel implements Topology {

    private final Node primary = Node.start(Ports.free(), "");
    private final Node replica = Node.start(Ports.free(), "replicaof 127.0.0.1 " + primary.port());
    private final RedisServer sentinel;

    Sentinel() {
        replica.awaitReplication("master_link_status:up");
        sentinel = RedisServer.process(Ports.free(), """
                sentinel monitor prices 127.0.0.1 %d 1
                sentinel auth-pass prices %s
                sentinel down-after-milliseconds prices 2000
                sentinel failover-timeout prices 5000
                """.formatted(primary.port(), Node.PASSWORD), "--sentinel");
        try (RedisClient client = RedisClient.create(RedisURI.create(sentinel.host(), sentinel.port()))) {
            var commands = client.connectSentinel().sync();
            Eventually.until(() -> commands.replicas("prices").stream()
                    .anyMatch(known -> known.get("master-link-status").equals("ok")));
        }
    }

    @Override
    public List<String> arguments() {
        return List.of(
                "--spring.data.redis.sentinel.master=prices",
                "--spring.data.redis.sentinel.nodes=127.0.0.1:" + sentinel.port(),
                "--spring.data.redis.password=" + Node.PASSWORD);
    }

    @Override
    public Node failOver(String region) {
        primary.close();
        replica.awaitReplication("role:master");
        return replica;
    }

    @Override
    public void close() {
        sentinel.close();
        replica.close();
        primary.close();
    }
}
