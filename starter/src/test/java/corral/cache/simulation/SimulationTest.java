package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import corral.cache.CacheProperties;
import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.cache.spring.CacheSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

/**
 * The engine under {@code layered}, on three instances, through random reads, changes and faults: by the typed API, and
 * in a {@link ServiceRun} by the annotations.
 * Replay one with {@code -Dseed=17}, or search further with {@code -Dseeds=2000}.
 */
class SimulationTest {

    private static final Duration RUN = Duration.ofSeconds(40);
    private static final List<String> KEYS = List.of("hot", "hot", "hot", "hot", "hot", "rare", "brief");

    private enum Loader {
        /** It may fail or run to its deadline, on processes that pause and run short of threads. Lives are short. */
        TROUBLED(Map.of("ttl", "2s", "stale-while-revalidate", "1s", "stale-if-error", "5s", "query-timeout", "1s")),
        /** It always answers, under a busy writer. Nothing expires, so only a change can renew a value. */
        HEALTHY(Map.of("ttl", "1h", "query-timeout", "2s"));

        @SuppressWarnings("ImmutableEnumChecker")
        final CacheProperties properties;

        Loader(Map<String, String> settings) {
            properties = CacheSettings.of(settings);
        }
    }

    /** Spring logs each crash that unwinds a transaction. */
    @BeforeAll
    static void silenceCrashes() {
        transactionLog().setLevel(Level.OFF);
    }

    @AfterAll
    static void restoreLog() {
        transactionLog().setLevel(null);
    }

    private static Logger transactionLog() {
        return (Logger) LoggerFactory.getLogger("org.springframework.transaction");
    }

    @Test
    void noValueOutlivesItsBoundNoFencedWriteLandsAndEveryWaiterFinishes() {
        explore(
                seed -> run(Loader.TROUBLED, seed),
                "HIT",
                "STALE",
                "MISS",
                "UNSTORED",
                "COLLAPSED",
                "STALE_ON_ERROR",
                "FAILED",
                "FAILED_ELSEWHERE",
                "BUSY",
                "a value with its own TTL",
                "a write: LEASE_LOST");
    }

    @Test
    void withAHealthyLoaderEveryRequestGetsAValueAndEveryChangeReachesEveryInstance() {
        explore(
                seed -> run(Loader.HEALTHY, seed),
                "a write: INVALIDATED",
                "a queued invalidation",
                "a queued mark",
                "a renewal without a term",
                "an answer without Redis",
                "a failover",
                "lost fences",
                "the eviction of a tag",
                "a load of 2 keys",
                "a final read");
    }

    @Test
    void annotatedCallsGetNoOldOrUncommittedValueAndNeverJamAPool() {
        explore(
                SimulationTest::runServices,
                "a hit",
                "a load",
                "an async hit",
                "an async load",
                "a load that threw",
                "a committed write",
                "a rollback",
                "a batch that loaded a part",
                "an async batch",
                "a lease that was taken over",
                "a put that was stored",
                "a put that only evicted");
    }

    @Test
    void aSeedAlwaysGivesTheSameHistory() {
        assertThat(run(Loader.TROUBLED, 7)).isEqualTo(run(Loader.TROUBLED, 7)).isNotEqualTo(run(Loader.TROUBLED, 9));
        assertThat(runServices(7)).isEqualTo(runServices(7)).isNotEqualTo(runServices(9));
    }

    private static void explore(LongFunction<Map<String, Integer>> run, String... worthChecking) {
        Long only = Long.getLong("seed");
        Map<String, Integer> total = new TreeMap<>();
        (only == null ? LongStream.range(0, Long.getLong("seeds", 20)) : LongStream.of(only))
                .forEach(seed -> run.apply(seed).forEach((event, count) -> total.merge(event, count, Integer::sum)));

        System.out.println("The simulation saw " + total);
        if (only == null) {
            assertThat(total)
                    .as("the runs must reach the states worth checking")
                    .containsKeys(worthChecking);
        }
    }

    private static Map<String, Integer> run(Loader loader, long seed) {
        CacheProperties byRefresh = CacheSettings.with(
                loader.properties,
                seed % 2 == 0 ? Map.of("refresh", "caller") : Map.of("refresh", "background", "fail-fast", "true"));
        CacheProperties properties = CacheSettings.with(
                byRefresh,
                Map.of(
                        "ttl-without-redis",
                        List.of("1s", "1s", "0s", "3s", "1h").get((int) (seed % 5))));
        return play(seed, world -> new Run(world, properties, loader == Loader.HEALTHY).play());
    }

    private static Map<String, Integer> runServices(long seed) {
        return play(seed, world -> new ServiceRun(world, seed).play());
    }

    private static Map<String, Integer> play(long seed, Function<World, Map<String, Integer>> history) {
        try (World world = new World(seed)) {
            return history.apply(world);
        } catch (AssertionError e) {
            throw new AssertionError("Replay with -Dseed=" + seed + ". " + e.getMessage(), e);
        }
    }

    private static final class Run {

        private final World world;
        private final CacheProperties properties;
        private final boolean healthy;
        private final Referee referee;
        private final SimulatedRedis redis;
        private final List<Node> nodes = new ArrayList<>();
        private Duration sourceDownUntil = Duration.ZERO;

        Run(World world, CacheProperties properties, boolean healthy) {
            this.world = world;
            this.properties = properties;
            this.healthy = healthy;
            referee = new Referee(world, properties);
            redis = new SimulatedRedis(world, referee);
        }

        Map<String, Integer> play() {
            nodes.addAll(List.of(newNode(), newNode(), newNode()));
            world.spawn(new World.Jvm(), () -> {
                while (world.now().compareTo(RUN) < 0) {
                    world.sleep(world.upTo(Duration.ofMillis(healthy ? 80 : 150)));
                    act(world.oneOf(nodes), world.oneOf(KEYS));
                }
            });
            world.runUntil(RUN);
            finishReads();
            if (healthy) {
                checkThatEveryChangeArrived();
            }
            return referee.tally();
        }

        private void act(Node node, String key) {
            if (!node.isStarted()) {
                return;
            }
            // In every other ten seconds the writer is busy: it invalidates faster than the loader loads.
            if (healthy && world.now().toSeconds() % 20 < 10 && world.chance(0.4)) {
                node.invalidate(key);
                return;
            }
            int die = world.random.nextInt(1000);
            if (die < 30) {
                node.invalidate(world.chance(0.2) ? null : key);
            } else if (die < 50) {
                node.refresh(world.chance(0.2) ? null : key);
            } else if (die < 58) {
                node.cutOff(world.upTo(Duration.ofSeconds(4)));
            } else if (die < 62) {
                replace(node);
            } else if (die < 72) {
                redis.loseData();
            } else if (die < 80) {
                node.hamper(world.upTo(Duration.ofSeconds(4)));
            } else if (die < 95 && !healthy) {
                node.pause(world.upTo(Duration.ofSeconds(world.chance(0.2) ? 10 : 1)));
            } else if (die < 99 && !healthy) {
                sourceDownUntil = world.now().plus(world.upTo(Duration.ofSeconds(12)));
            } else if (die < 220) {
                node.readAll(List.of(key, world.oneOf(KEYS), world.chance(0.5) ? "rare" : "brief"), healthy);
            } else {
                node.read(key, this::checkAnswered);
            }
        }

        private void replace(Node node) {
            if (world.chance(0.5)) {
                node.crash();
            } else {
                node.stop();
            }
            nodes.set(nodes.indexOf(node), newNode());
        }

        private void checkAnswered(Result<Duration> result) {
            if (healthy) {
                assertThat(result).as("a request got no value").isNotNull();
            }
        }

        /** Once all is calm, a read starts any refresh that is due, and the next read has its result. */
        private void checkThatEveryChangeArrived() {
            world.runUntil(world.now().plusSeconds(8));
            for (String key : List.of("hot", "rare")) {
                Duration changed = nodes.stream()
                        .map(node -> node.lastChange(key))
                        .reduce(Referee.BEFORE_EVERYTHING, World::latest);
                for (Node node : nodes) {
                    node.read(key, this::checkAnswered);
                    world.runUntil(world.now().plusSeconds(2));
                    node.read(key, result -> {
                        referee.saw("a final read");
                        assertThat(result.value()).as("a change was lost").isGreaterThanOrEqualTo(changed);
                    });
                    finishReads();
                }
            }
        }

        private void finishReads() {
            while (nodes.stream().anyMatch(node -> node.unanswered() > 0)) {
                assertThat(world.now()).as("a waiter never finished").isLessThan(RUN.multipliedBy(4));
                world.runUntil(world.now().plusMillis(100));
            }
        }

        private Node newNode() {
            return new Node(world, referee, redis, properties, key -> load(), healthy ? 0 : 0.1);
        }

        private Duration load() {
            Duration began = world.now();
            world.sleep(
                    healthy
                            ? world.upTo(Duration.ofMillis(200)).plusMillis(200)
                            : world.upTo(properties.queryTimeout()));
            if (world.now().compareTo(sourceDownUntil) < 0) {
                throw new UnavailableException(UnavailableException.Reason.FAILED);
            }
            return began;
        }
    }
}
