package corral.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Cache;
import corral.cache.CacheListener;
import corral.cache.CacheProperties;
import corral.cache.Guard;
import corral.cache.Loader;
import corral.cache.StoreException;
import corral.cache.Switchboard;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** One instance of the real cache core, with what the referee needs to know of its troubles. */
final class Node implements Guard {

    /** The documented bound on hearing of an invalidation whose message was lost. */
    private static final Duration CATCH_UP = Duration.ofSeconds(2);

    private final World world;
    private final Referee referee;
    private final World.Jvm process = new World.Jvm();
    private final SimulatedRedis.Link link;
    private final Cache cache;
    private final Duration longestRequest;
    private final Map<String, Duration> ownInvalidations = new HashMap<>();
    private Duration timePaused = Duration.ZERO;
    private int unanswered;

    Node(
            World world,
            Referee referee,
            SimulatedRedis redis,
            CacheProperties properties,
            Switchboard switchboard,
            Loader loader) {
        this.world = world;
        this.referee = referee;
        link = redis.new Link(process);
        Duration skew = world.upTo(Duration.ofHours(2)).minusHours(1);
        SimulatedScheduler scheduler = new SimulatedScheduler(world, process, skew);
        cache = new Cache(properties, switchboard, loader, this, link, scheduler, new CacheListener() {});
        longestRequest = properties.waitLimit().plus(SimulatedRedis.TIMEOUT);
        cache.start();
    }

    void read(String key) {
        unanswered++;
        world.spawn(process, () -> {
            Duration arrived = world.now();
            Duration pausedBefore = timePaused;
            Duration known = knownInvalidation(key);
            try {
                referee.served(cache.get(key), known);
            } catch (UnavailableException e) {
                referee.saw(e.reason().name());
            }
            assertThat(world.now().minus(arrived).minus(timePaused.minus(pausedBefore)))
                    .as("a waiter outstayed its deadline")
                    .isLessThanOrEqualTo(longestRequest);
            unanswered--;
        });
    }

    void invalidate(String key) {
        world.spawn(process, () -> {
            Duration sent = world.now();
            try {
                cache.invalidate(key);
                ownInvalidations.merge(key, sent, World::latest);
            } catch (StoreException e) {
                referee.saw("a refused invalidation");
            }
        });
    }

    void pause(Duration duration) {
        process.pausedUntil = World.latest(world.now(), process.pausedUntil).plus(duration);
        timePaused = timePaused.plus(duration);
    }

    void cutOff(Duration duration) {
        link.cutUntil = World.latest(link.cutUntil, world.now().plus(duration));
    }

    void crash() {
        process.crashed = true;
    }

    int unanswered() {
        return unanswered;
    }

    @Override
    public <T> T call(Supplier<T> query) {
        world.sleep(world.upTo(Duration.ofMillis(world.chance(0.1) ? 500 : 1)));
        if (world.chance(0.03)) {
            throw new UnavailableException(UnavailableException.Reason.BUSY);
        }
        return query.get();
    }

    /** Its own at once, and the fleet's once it has been awake and connected for long enough. */
    private Duration knownInvalidation(String key) {
        Duration own = ownInvalidations.getOrDefault(key, Duration.ZERO);
        Duration heardBy = world.now().minus(CATCH_UP);
        boolean untroubled = World.latest(process.pausedUntil, link.cutUntil).compareTo(heardBy) < 0;
        return untroubled ? World.latest(own, referee.lastInvalidation(key, heardBy)) : own;
    }
}
