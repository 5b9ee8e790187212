package corral.cache.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.EntryOptions;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Judges by true time alone. A value is the true time when its load began, so no stamp is taken on trust. */
final class Referee implements SimulatedRedis.Observer {

    /** For this long after a link is back, an instance may still take itself to be alone. */
    static final Duration RECOVERY = Duration.ofSeconds(1);

    private static final Duration BRIEF = Duration.ofMillis(600);

    static final Duration BEFORE_EVERYTHING = Duration.ofSeconds(-1);

    static final Codec<Duration> CODEC = new Codec<>() {
        @Override
        public byte[] encode(Duration value) {
            return value.toString().getBytes(UTF_8);
        }

        @Override
        public Duration decode(byte[] bytes) {
            return Duration.parse(new String(bytes, UTF_8));
        }
    };

    /** An invalidation that has returned true. The data changed when it was sent. */
    private record Write(String key, Duration sent, Duration returned) {}

    private final World world;
    private final CacheProperties properties;

    private final Map<String, List<Duration>> invalidations = new HashMap<>();

    private final List<Write> writes = new ArrayList<>();
    private Duration logLostAt = BEFORE_EVERYTHING;
    private final Map<String, Integer> tally = new TreeMap<>();

    Referee(World world, CacheProperties properties) {
        this.world = world;
        this.properties = properties;
    }

    static String tagOf(String key) {
        return "tag of " + key;
    }

    /** Each key has a tag, and one has a TTL of its own. */
    static EntryOptions optionsOf(String key, Duration value) {
        return new EntryOptions(key.equals("brief") ? BRIEF : null, Set.of(tagOf(key)));
    }

    @Override
    public void invalidated(String key) {
        invalidations.computeIfAbsent(key, any -> new ArrayList<>()).add(world.now());
    }

    @Override
    public void lostLog() {
        logLostAt = world.now();
    }

    /** @param key null for all keys */
    void returned(String key, Duration sent) {
        writes.add(new Write(key, sent, world.now()));
    }

    /** Promises 29 and 31: the earliest that the load may have begun, of a value for a call that arrived then. */
    Duration oldestAllowed(String key, Duration arrived, boolean couldReachRedis) {
        // A host that has chosen availability also serves on when Redis has lost what it missed.
        boolean servesOn = properties.ttlWithoutRedis().compareTo(Duration.ofSeconds(1)) > 0;
        return writes.stream()
                .filter(write -> write.key() == null || write.key().equals(key))
                .filter(write -> {
                    boolean mustKnow =
                            couldReachRedis && !(servesOn && write.sent().compareTo(logLostAt) <= 0);
                    Duration grace = mustKnow ? Duration.ZERO : withDrift(properties.ttlWithoutRedis());
                    return write.returned().plus(grace).compareTo(arrived) < 0;
                })
                .map(Write::sent)
                .reduce(BEFORE_EVERYTHING, World::latest);
    }

    /** Promise 31, for an instance that has been cut off for longer than ttl-without-redis. */
    void servedWithoutRedis(Result<Duration> result, Duration arrived) {
        saw("an answer without Redis");
        assertThat(arrived.minus(result.value()))
                .as("a value was served for too long without Redis")
                .isLessThanOrEqualTo(withDrift(properties.ttlWithoutRedis()));
    }

    private Duration lastInvalidation(String key) {
        return invalidations.getOrDefault(key, List.of()).stream().reduce(BEFORE_EVERYTHING, World::latest);
    }

    private static Duration withDrift(Duration duration) {
        return Duration.ofNanos((long) (duration.toNanos() / (1 - SimulatedScheduler.DRIFT)) + 1000);
    }

    @Override
    public void landing(String key, StoredEntry entry, StoredEntry replaced, boolean valid) {
        Duration began = CODEC.decode(entry.bytes());
        if (valid) {
            assertThat(began)
                    .as("a write from before the invalidation landed")
                    .isGreaterThanOrEqualTo(lastInvalidation(key));
        }
        if (replaced != null) {
            assertThat(began)
                    .as("an older value overwrote a newer")
                    .isGreaterThanOrEqualTo(CODEC.decode(replaced.bytes()));
        }
    }

    void served(String key, Result<Duration> result, Duration knownInvalidation) {
        saw(result.outcome().name());
        Duration age = world.now().minus(result.value());
        assertThat(result.value()).as("an invalidated value was served").isGreaterThanOrEqualTo(knownInvalidation);
        assertThat(withDrift(result.age())).as("the age was understated").isGreaterThanOrEqualTo(age);
        // A caller who ran the loader on its own thread gets what it returned, as it would without a cache.
        boolean ownLoad = properties.refresh() == CacheProperties.Refresh.CALLER
                && (result.outcome() == Outcome.MISS || result.outcome() == Outcome.UNSTORED);
        if (!ownLoad) {
            assertThat(age)
                    .as("a %s was past its age bound", result.outcome())
                    .isLessThanOrEqualTo(withDrift(withDrift(ageBound(key, result))));
        }
    }

    @Override
    public void saw(String event) {
        world.trace("%s", event);
        tally.merge(event, 1, Integer::sum);
    }

    Map<String, Integer> tally() {
        return tally;
    }

    private Duration ageBound(String key, Result<Duration> result) {
        Duration own = optionsOf(key, null).ttl();
        if (own != null) {
            saw("a value with its own TTL");
            assertThat(result.outcome())
                    .as("a value was served past its own TTL")
                    .isNotIn(Outcome.STALE, Outcome.STALE_ON_ERROR);
        }
        Duration fresh = properties.queryTimeout().plus(own == null ? properties.ttl() : own);
        return switch (result.outcome()) {
            case HIT -> fresh;
            case STALE -> fresh.plus(properties.staleWhileRevalidate());
            case STALE_ON_ERROR -> fresh.plus(properties.staleIfError());
            case MISS, UNSTORED, COLLAPSED, UNAVAILABLE -> fresh.plus(properties.waitLimit());
        };
    }
}
