package corral.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.CacheProperties;
import corral.cache.Strategy;
import corral.cache.Switchboard;
import corral.cache.UnavailableException;
import corral.cache.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/**
 * The core under {@code layered}, on three instances, through a minute of random reads and faults per seed.
 * Replay one with {@code -Dseed=17}, or search further with {@code -Dseeds=2000}.
 */
class SimulationTest {

    private static final Duration RUN = Duration.ofMinutes(1);
    private static final List<String> KEYS = List.of("hot", "hot", "hot", "hot", "hot", "rare");

    private static final CacheProperties PROPERTIES = new Binder(new MapConfigurationPropertySource(Map.of(
                    "cache.ttl", "2s",
                    "cache.stale-while-revalidate", "1s",
                    "cache.stale-if-error", "5s",
                    "cache.query-timeout", "1s")))
            .bindOrCreate("cache", CacheProperties.class);

    private final Switchboard switchboard;

    SimulationTest() {
        try (var strategies = new AnnotationConfigApplicationContext("corral.cache.strategy")) {
            switchboard =
                    new Switchboard(strategies.getBeansOfType(Strategy.class).values(), PROPERTIES);
        }
    }

    @Test
    void noValueOutlivesItsBoundNoFencedWriteLandsAndEveryWaiterFinishes() {
        Long only = Long.getLong("seed");
        Map<String, Integer> total = new TreeMap<>();

        (only == null ? LongStream.range(0, Long.getLong("seeds", 40)) : LongStream.of(only))
                .forEach(seed -> run(seed).forEach((event, count) -> total.merge(event, count, Integer::sum)));

        System.out.println("The simulation saw " + total);
        if (only == null) {
            assertThat(total)
                    .as("the runs must reach the states worth checking")
                    .containsKeys("HIT", "STALE", "MISS", "UNSTORED", "COLLAPSED", "STALE_ON_ERROR")
                    .containsKeys("FAILED", "TIMED_OUT", "BUSY", "a fenced write", "a refused invalidation");
        }
    }

    @Test
    void aSeedAlwaysGivesTheSameHistory() {
        assertThat(run(7)).isEqualTo(run(7)).isNotEqualTo(run(8));
    }

    private Map<String, Integer> run(long seed) {
        try (World world = new World(seed)) {
            return new Run(world).play();
        } catch (AssertionError e) {
            throw new AssertionError("Replay with -Dseed=" + seed + ". " + e.getMessage(), e);
        }
    }

    private final class Run {

        private final World world;
        private final Referee referee;
        private final SimulatedRedis redis;
        private final List<Node> nodes = new ArrayList<>();
        private Duration databaseDownUntil = Duration.ZERO;

        Run(World world) {
            this.world = world;
            referee = new Referee(world, PROPERTIES);
            redis = new SimulatedRedis(world, referee);
        }

        Map<String, Integer> play() {
            nodes.addAll(List.of(newNode(), newNode(), newNode()));
            world.spawn(new World.Jvm(), () -> {
                while (world.now().compareTo(RUN) < 0) {
                    world.sleep(world.upTo(Duration.ofMillis(150)));
                    act(world.oneOf(nodes), world.oneOf(KEYS));
                }
            });
            world.runUntil(RUN);
            while (nodes.stream().anyMatch(node -> node.unanswered() > 0)) {
                assertThat(world.now()).as("a waiter never finished").isLessThan(RUN.multipliedBy(3));
                world.runUntil(world.now().plusSeconds(1));
            }
            return referee.tally();
        }

        private void act(Node node, String key) {
            int die = world.random.nextInt(1000);
            if (die < 40) {
                node.invalidate(key);
            } else if (die < 55) {
                node.pause(world.upTo(Duration.ofSeconds(world.chance(0.2) ? 10 : 1)));
            } else if (die < 65) {
                node.cutOff(world.upTo(Duration.ofSeconds(4)));
            } else if (die < 70) {
                node.crash();
                nodes.set(nodes.indexOf(node), newNode());
            } else if (die < 73) {
                redis.flush();
            } else if (die < 76) {
                databaseDownUntil = world.now().plus(world.upTo(Duration.ofSeconds(12)));
            } else {
                node.read(key);
            }
        }

        private Node newNode() {
            return new Node(world, referee, redis, PROPERTIES, switchboard, key -> query());
        }

        private Optional<Value> query() {
            Value value = referee.valueOfNow();
            world.sleep(world.upTo(PROPERTIES.queryTimeout()));
            if (world.now().compareTo(databaseDownUntil) < 0) {
                throw new UnavailableException(UnavailableException.Reason.FAILED);
            }
            return Optional.of(value);
        }
    }
}
