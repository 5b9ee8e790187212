package corral.cache.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.cache.internal.Engine;
import corral.cache.internal.EvictedTags;
import corral.cache.internal.Membership;
import corral.cache.internal.Timers;
import corral.cache.spring.annotation.SimulatedHost;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One instance of the real engine, with what the referee needs to know of its troubles. */
final class Node {

    private final World world;
    private final Referee referee;
    private final World.Jvm process = new World.Jvm();
    private final SimulatedRedis.Link link;
    private final Membership membership;
    private final Engine<Duration> cache;
    private final Cache.Loader<Duration> loader;

    // The null key stands for all keys.
    private final Map<String, Duration> ownInvalidations = new HashMap<>();
    private final Map<String, Duration> ownChanges = new HashMap<>();

    private boolean started;
    private Duration timePaused = Duration.ZERO;
    private Duration stoppedAt;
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
        this.loader = loader.with(Referee::optionsOf);
        link = redis.new Link(process);
        SimulatedScheduler scheduler = SimulatedScheduler.drawn(world, process, threadShortage);
        membership = new Membership(link, scheduler);
        cache = SimulatedHost.engine(properties, Referee.CODEC, link, membership, scheduler, () -> false);
        world.spawn(process, () -> {
            cache.connect();
            new Timers(scheduler, () -> Stream.of(cache)).start();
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
            Duration own = World.latest(ownInvalidation(key), ownInvalidation(null));
            boolean longCutOff = link.isCutSince(
                    arrived.minus(World.latest(cache.properties().ttlWithoutRedis(), Referee.RECOVERY)));
            Result<Duration> result = null;
            try {
                result = cache.fetch(key, loader);
                referee.served(
                        key, result, World.latest(own, referee.oldestAllowed(key, arrived, couldReachRedis(arrived))));
                if (longCutOff && link.isCutSince(arrived)) {
                    referee.servedWithoutRedis(result, arrived);
                }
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

    /** One query loads them all, so they get the same value. */
    void readAll(List<String> keys, boolean mustAnswer) {
        unanswered++;
        world.spawn(process, () -> {
            world.trace("reads all of %s", keys);
            Duration arrived = world.now();
            Map<String, Duration> own = new HashMap<>();
            keys.forEach(key -> own.put(key, World.latest(ownInvalidation(key), ownInvalidation(null))));
            try {
                Map<String, Duration> found = cache.getAll(
                        keys,
                        missing -> {
                            Duration began = loader.load("");
                            referee.saw("a load of " + missing.size() + " keys");
                            return missing.stream().collect(Collectors.toMap(key -> key, key -> began));
                        },
                        Referee::optionsOf);
                keys.forEach(key -> assertThat(found.get(key))
                        .as("a batch was served an invalidated value")
                        .isGreaterThanOrEqualTo(World.latest(
                                own.get(key), referee.oldestAllowed(key, arrived, couldReachRedis(arrived)))));
            } catch (UnavailableException e) {
                assertThat(mustAnswer).as("a batch got no values").isFalse();
            }
            unanswered--;
        });
    }

    void invalidate(String key) {
        world.spawn(process, () -> {
            Duration sent = world.now();
            boolean recorded = key == null ? cache.clear() : evictInSomeWay(key);
            referee.saw(recorded ? "an invalidation" : "a queued invalidation");
            if (recorded) {
                referee.returned(key, sent);
            }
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
        link.cutOff(duration);
    }

    void hamper(Duration duration) {
        link.hamper(duration);
    }

    /** It stops cleanly, and takes no more calls. */
    void stop() {
        started = false;
        stoppedAt = world.now();
        world.spawn(process, membership::stop);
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
        Duration waits = properties.waitLimit().multipliedBy(2).plus(SimulatedRedis.TIMEOUT.multipliedBy(4));
        return properties.refresh() == CacheProperties.Refresh.CALLER ? waits.plus(properties.waitLimit()) : waits;
    }

    private boolean evictInSomeWay(String key) {
        return switch (world.random.nextInt(6)) {
            case 0, 1 -> {
                referee.saw("the eviction of a tag");
                yield cache.delayedWrites()
                        .await(cache.delayedWrites().evictTag(EvictedTags.nameOf(Referee.tagOf(key))));
            }
            case 2 -> cache.evictPrefix(key.substring(0, 2));
            default -> cache.evict(key);
        };
    }

    private Duration ownInvalidation(String key) {
        return ownInvalidations.getOrDefault(key, Duration.ZERO);
    }

    /** Whether no renewal can have failed for a call that arrived then, and ends now. */
    private boolean couldReachRedis(Duration arrived) {
        return stoppedAt == null && link.cutUntil.compareTo(arrived.minus(Referee.RECOVERY)) < 0;
    }
}
