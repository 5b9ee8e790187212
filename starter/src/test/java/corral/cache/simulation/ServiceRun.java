package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.CacheProperties;
import corral.cache.spring.CacheSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One seed's history of three {@link Service}s: random calls and transactions, and on odd seeds faults too. */
final class ServiceRun {

    private static final Duration RUN = Duration.ofSeconds(15);
    private static final List<String> KEYS = List.of("hot", "hot", "hot", "warm", "cool");

    /** Slow replies from Redis, and waits for another transaction's commit, add up to less than this. */
    private static final Duration LONGEST_JAM = Duration.ofMillis(1500);

    private final World world;
    private final boolean faults;
    private final CacheProperties properties;
    private final SimulatedDatabase database;
    private final Ledger ledger;
    private final SimulatedRedis redis;
    private final List<Service> fleet = new ArrayList<>();

    ServiceRun(World world, long seed) {
        this.world = world;
        faults = seed % 2 == 1;
        // Values either outlive the run, so that a wrong one stays to be seen, or are refreshed all the time.
        properties = CacheSettings.of(Map.of("ttl", seed % 4 < 2 ? "1h" : "1s"));
        database = new SimulatedDatabase(world);
        ledger = new Ledger(world, database);
        redis = new SimulatedRedis(world, ledger);
    }

    Map<String, Integer> play() {
        fleet.addAll(List.of(newService(), newService(), newService()));
        world.spawn(new World.Jvm(), () -> {
            while (world.now().compareTo(RUN) < 0) {
                // Calls come in bursts, which fill a pool.
                world.sleep(world.upTo(Duration.ofMillis(world.chance(0.2) ? 500 : 10)));
                act(fleet.get(world.chance(0.5) ? 0 : world.random.nextInt(3)));
            }
        });
        if (!faults) {
            fleet.forEach(this::watchPool);
        }
        world.runUntil(RUN);
        finishCalls();
        world.runUntil(world.now().plusSeconds(7));
        fleet.forEach(service -> service.assertNothingIsHeld(KEYS));
        finishCalls();
        fleet.forEach(service -> KEYS.forEach(service::read));
        finishCalls();
        return ledger.tally();
    }

    private void act(Service service) {
        if (!service.isStarted()) {
            return;
        }
        int die = world.random.nextInt(faults ? 1000 : 980);
        if (die < 200) {
            service.read(world.oneOf(KEYS));
        } else if (die < 280) {
            service.readAll(KEYS);
        } else if (die < 330) {
            service.readAllLater(KEYS);
        } else if (die < 450) {
            service.readLater(world.oneOf(KEYS));
        } else if (die < 800) {
            service.transact(KEYS);
        } else if (die < 900) {
            service.write(world.oneOf(KEYS));
        } else if (die < 980) {
            service.squeezeNearCache();
        } else if (die < 986) {
            service.cutOff(world.upTo(Duration.ofSeconds(4)));
        } else if (die < 989) {
            service.hamper(world.upTo(Duration.ofSeconds(4)));
        } else if (die < 992) {
            service.pause(world.upTo(Duration.ofSeconds(2)));
        } else if (die < 997) {
            redis.loseData();
        } else {
            service.crash();
            fleet.set(fleet.indexOf(service), newService());
        }
    }

    private void watchPool(Service service) {
        world.spawn(new World.Jvm(), () -> {
            while (true) {
                world.await(() -> service.isJammed() && database.isIdle(), Duration.ofHours(1));
                world.await(() -> !service.isJammed() || !database.isIdle(), LONGEST_JAM);
                assertThat(service.isJammed() && database.isIdle())
                        .as("a pool stood still, held by callers who were waiting in the cache")
                        .isFalse();
            }
        });
    }

    private void finishCalls() {
        Duration deadline = world.now().plusSeconds(45);
        while (fleet.stream().anyMatch(service -> service.unanswered() > 0)) {
            assertThat(world.now()).as("a call never finished").isLessThan(deadline);
            world.runUntil(world.now().plusMillis(100));
        }
    }

    private Service newService() {
        return new Service(world, ledger, redis, database, properties);
    }
}
