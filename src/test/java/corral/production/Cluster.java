package corral.production;

import static java.util.stream.Collectors.joining;

import corral.support.Eventually;
import corral.support.Ports;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three primaries that share the slots evenly, each with a replica. */
final class Cluster implements Topology {

    private static final int SHARDS = 3;

    private final List<Node> nodes = Stream.generate(() -> Node.start(Ports.freeWithAnotherAt(10_000), """
                    cluster-enabled yes
                    cluster-node-timeout 2000"""))
            .limit(2 * SHARDS)
            .toList();

    Cluster() {
        for (int shard = 0; shard < SHARDS; shard++) {
            primary(shard).commands().clusterSetConfigEpoch(shard + 1);
            primary(shard).commands().clusterAddSlots(slots(shard));
        }
        nodes.forEach(node -> nodes.forEach(other -> node.commands().clusterMeet("127.0.0.1", other.port())));
        for (int shard = 0; shard < SHARDS; shard++) {
            String id = primary(shard).commands().clusterMyId();
            Node replica = replica(shard);
            Eventually.until(() -> replica.commands().clusterNodes().contains(id));
            replica.commands().clusterReplicate(id);
        }
        IntStream.range(0, SHARDS).forEach(shard -> replica(shard).awaitReplication("master_link_status:up"));
        for (Node node : nodes) {
            Eventually.until(() -> node.commands().clusterInfo().contains("cluster_state:ok")
                    && node.commands()
                                    .clusterNodes()
                                    .lines()
                                    .filter(line -> line.contains("slave"))
                                    .count()
                            == SHARDS);
        }
    }

    @Override
    public List<String> arguments() {
        return List.of(
                nodes.stream()
                        .map(node -> "127.0.0.1:" + node.port())
                        .collect(joining(",", "--spring.data.redis.cluster.nodes=", "")),
                "--spring.data.redis.password=" + Node.PASSWORD);
    }

    @Override
    public Node failOver(String region) {
        int shard = shardOf(SlotHash.getSlot(region));
        primary(shard).close();
        replica(shard).awaitReplication("role:master");
        return replica(shard);
    }

    @Override
    public void close() {
        nodes.forEach(Node::close);
    }

    private Node primary(int shard) {
        return nodes.get(shard);
    }

    private Node replica(int shard) {
        return nodes.get(SHARDS + shard);
    }

    private static int[] slots(int shard) {
        return IntStream.range(0, SlotHash.SLOT_COUNT)
                .filter(slot -> shardOf(slot) == shard)
                .toArray();
    }

    private static int shardOf(int slot) {
        return slot * SHARDS / SlotHash.SLOT_COUNT;
    }
}
