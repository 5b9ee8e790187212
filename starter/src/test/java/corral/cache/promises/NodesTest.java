package corral.cache.promises;

import corral.cache.Result;
import corral.support.Eventually;
import corral.support.Ports;
import corral.support.RedisServer;
import corral.support.TestScheduler;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a Redis and instances of its own. They have the pricing service's settings unless it says more. */
abstract class NodesTest {

    private static final RedisClient CLIENT = RedisClient.create();
    private static final List<String> SETTINGS = List.of(
            "corral.defaults.ttl=60s",
            "corral.defaults.stale-while-revalidate=30s",
            "corral.defaults.stale-if-error=5m",
            "corral.defaults.ttl-without-redis=365d",
            "corral.defaults.refresh=background",
            "corral.defaults.max-concurrent-queries=4",
            "corral.defaults.breaker-threshold=5",
            "corral.defaults.fail-fast=true",
            "corral.defaults.query-timeout=5s");

    final Source source = new Source();
    final RedisServer server = RedisServer.process(Ports.free(), "");
    private final StatefulRedisConnection<String, String> connection =
            CLIENT.connect(RedisURI.create(server.host(), server.port()));
    final RedisCommands<String, String> redis = connection.sync();
    final List<Node> nodes = new ArrayList<>();
    final ExecutorService callers = Executors.newCachedThreadPool();

    @AfterEach
    void stop() {
        source.openGate();
        callers.shutdownNow();
        nodes.forEach(Node::close);
        connection.close();
        server.close();
    }

    /** An instance whose clock stands still until the test moves it. */
    Node start(String... settings) {
        return start(new TestScheduler(Duration.ofMinutes(7L * nodes.size())), settings);
    }

    Node startOnRealClock(String... settings) {
        return start(null, settings);
    }

    Result<Integer> read(Node node, String key) {
        return node.cache.fetch(key, source);
    }

    CompletableFuture<Result<Integer>> readLater(Node node, String key) {
        return CompletableFuture.supplyAsync(() -> read(node, key), callers);
    }

    /** Reads the keys on every instance, until each has a copy. */
    void warm(List<String> keys) {
        nodes.forEach(node -> keys.forEach(key -> read(node, key)));
        settle();
    }

    /** Waits until no instance has work in the background. */
    void settle() {
        Eventually.until(() -> nodes.stream().allMatch(node -> node.clock().isIdle()));
    }

    void awaitValue(Node node, String key, int value) {
        Eventually.until(() -> read(node, key).value(), served -> served == value);
    }

    void awaitWaiters(int count) {
        Eventually.until(
                () -> nodes.stream()
                        .mapToInt(node -> node.clock().waitingRequests())
                        .sum(),
                waiting -> waiting >= count);
    }

    /** A number from Redis's INFO, or 0 if it has none of that name. */
    long info(String section, String name) {
        Matcher number = Pattern.compile(name + "(\\d+)").matcher(redis.info(section));
        return number.find() ? Long.parseLong(number.group(1)) : 0;
    }

    static List<String> keys(int count) {
        return IntStream.range(0, count).mapToObj(i -> "key" + i).toList();
    }

    private Node start(TestScheduler clock, String... settings) {
        Node node = new Node(
                server,
                clock,
                Stream.concat(SETTINGS.stream(), Stream.of(settings)).toList());
        nodes.add(node);
        return node;
    }
}
