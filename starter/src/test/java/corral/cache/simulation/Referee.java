package corral.cache.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.CacheProperties;
import corral.cache.Codec;
import corral.cache.Outcome;
import corral.cache.Result;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Judges by true time alone. A value is the true time when its load began, so no stamp is taken on trust. */
final class Referee implements SimulatedRedis.Observer {

    /** The documented bound on hearing of an invalidation whose message was lost. */
    static final Duration CATCH_UP = Duration.ofSeconds(2);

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

    private final World world;
    private final CacheProperties properties;

    /** The null key stands for all keys. */
    private final Map<String, List<Duration>> invalidations = new HashMap<>();

    private final Map<String, Integer> tally = new TreeMap<>();

    Referee(World world, CacheProperties properties) {
        this.world = world;
        this.properties = properties;
    }

    @Override
    public void invalidated(String key) {
        invalidations.computeIfAbsent(key, any -> new ArrayList<>()).add(world.now());
    }

    /** A flush loses the invalidations that an instance had not yet heard of. */
    @Override
    public void flushed() {
        invalidations.clear();
    }

    /** The latest invalidation that Redis recorded up to this time. */
    Duration lastInvalidation(String key, Duration upTo) {
        return invalidations.getOrDefault(key, List.of()).stream()
                .filter(at -> at.compareTo(upTo) <= 0)
                .reduce(BEFORE_EVERYTHING, World::latest);
    }

    @Override
    public void landing(String key, StoredEntry entry, StoredEntry replaced, boolean valid) {
        Duration began = CODEC.decode(entry.bytes());
        if (valid) {
            assertThat(began)
                    .as("a write from before the invalidation landed")
                    .isGreaterThanOrEqualTo(lastInvalidation(key, world.now()));
        }
        if (replaced != null) {
            assertThat(began)
                    .as("an older value overwrote a newer")
                    .isGreaterThanOrEqualTo(CODEC.decode(replaced.bytes()));
        }
    }

    void served(Result<Duration> result, Duration knownInvalidation) {
        saw(result.outcome().name());
        Duration age = world.now().minus(result.value());
        assertThat(result.value()).as("an invalidated value was served").isGreaterThanOrEqualTo(knownInvalidation);
        assertThat(result.age()).as("the age was understated").isGreaterThanOrEqualTo(age);
        // A caller who ran the loader on its own thread gets what it returned, as it would without a cache.
        boolean ownLoad = properties.refresh() == CacheProperties.Refresh.CALLER
                && (result.outcome() == Outcome.MISS || result.outcome() == Outcome.UNSTORED);
        if (!ownLoad) {
            assertThat(age).as("a %s was past its age bound", result.outcome()).isLessThanOrEqualTo(ageBound(result));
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

    private Duration ageBound(Result<Duration> result) {
        Duration fresh = properties.queryTimeout().plus(properties.ttl());
        return switch (result.outcome()) {
            case HIT -> fresh;
            case STALE -> fresh.plus(properties.staleWhileRevalidate());
            case STALE_ON_ERROR -> fresh.plus(properties.staleIfError());
            case MISS, UNSTORED, COLLAPSED, UNAVAILABLE -> fresh.plus(properties.waitLimit());
        };
    }
}
