package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.cache.internal.Engine;
import corral.cache.spring.annotation.SimulatedHost;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** One instance of the real engine, with what the referee needs to know of its troubles. */
final class Node {

    private final World world;
    private final Referee referee;
    private final World.Jvm process = new World.Jvm();
    private final SimulatedRedis.Link link;
    private final Engine<Duration> cache;
    private final Cache.Loader<Duration> loader;

    // The null key stands for all keys.
    private final Map<String, Duration> ownInvalidations = new HashMap<>();
    private final Map<String, Duration> ownChanges = new HashMap<>();

    private boolean started;
    private Duration timePaused = Duration.ZERO;
    private int unanswered;

    /** @param threadShortage the chance that no thread is free when the engine asks for one */
    Node(
            World world,
            Referee referee,
            SimulatedRedis redis,
            CacheProperties properties,
            Cache.Loader<Duration> loader,
            double threadShortage) {
        this.world = world;
        this.referee = referee;
        this.loader = loader;
        link = redis.new Link(process);
        Duration skew = world.upTo(Duration.ofHours(2)).minusHours(1);
        SimulatedScheduler scheduler = new SimulatedScheduler(world, process, skew, threadShortage);
        cache = SimulatedHost.engine(properties, Referee.CODEC, link, scheduler, () -> false);
        world.spawn(process, () -> {
            cache.connect();
            cache.start();
            started = true;
        });
    }

    boolean isStarted() {
        return started;
    }

    void read(String key, Consumer<Result<Duration>> check) {
        unanswered++;
        world.spawn(process, () -> {
            world.trace("reads %s", key);
            Duration arrived = world.now();
            Duration pausedBefore = timePaused;
            Duration known = World.latest(knownInvalidation(key), knownInvalidation(null));
            Result<Duration> result = null;
            try {
                result = cache.fetch(key, loader);
                referee.served(result, known);
            } catch (UnavailableException e) {
                referee.saw(e.reason().name());
            }
            check.accept(result);
            assertThat(world.now().minus(arrived).minus(timePaused.minus(pausedBefore)))
                    .as("a waiter outstayed its deadlines")
                    .isLessThanOrEqualTo(longestRequest());
            unanswered--;
        });
    }

    void invalidate(String key) {
        world.spawn(process, () -> {
            Duration sent = world.now();
            boolean recorded = key == null ? cache.clear() : cache.evict(key);
            referee.saw(recorded ? "an invalidation" : "a queued invalidation");
            ownInvalidations.merge(key, sent, World::latest);
            ownChanges.merge(key, sent, World::latest);
        });
    }

    void refresh(String key) {
        world.spawn(process, () -> {
            Duration sent = world.now();
            boolean recorded = key == null ? cache.refreshAll() : cache.refresh(key);
            referee.saw(recorded ? "a mark" : "a queued mark");
            ownChanges.merge(key, sent, World::latest);
        });
    }

    /** When this instance was last asked to invalidate or refresh the key. */
    Duration lastChange(String key) {
        return World.latest(
                ownChanges.getOrDefault(key, Referee.BEFORE_EVERYTHING),
                ownChanges.getOrDefault(null, Referee.BEFORE_EVERYTHING));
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

    /** It may wait for two loads, and on its own thread the second may start just before the deadline. */
    private Duration longestRequest() {
        CacheProperties properties = cache.properties();
        Duration waits = properties.waitLimit().multipliedBy(2).plus(SimulatedRedis.TIMEOUT);
        return properties.refresh() == CacheProperties.Refresh.CALLER ? waits.plus(properties.waitLimit()) : waits;
    }

    /** Its own at once, and the fleet's once it has been awake and connected for long enough. */
    private Duration knownInvalidation(String key) {
        Duration own = ownInvalidations.getOrDefault(key, Duration.ZERO);
        Duration heardBy = world.now().minus(Referee.CATCH_UP);
        boolean untroubled = World.latest(process.pausedUntil, link.cutUntil).compareTo(heardBy) < 0;
        return untroubled ? World.latest(own, referee.lastInvalidation(key, heardBy)) : own;
    }
}
