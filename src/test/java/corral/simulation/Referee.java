package corral.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import corral.cache.Answer;
import corral.cache.CacheProperties;
import corral.cache.StoredEntry;
import corral.cache.Value;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Judges by true time alone. A value is the true time when its query began, so no stamp is taken on trust. */
final class Referee {

    private final World world;
    private final CacheProperties properties;
    private final Map<String, List<Duration>> invalidations = new HashMap<>();
    private final Map<String, Integer> tally = new TreeMap<>();

    Referee(World world, CacheProperties properties) {
        this.world = world;
        this.properties = properties;
    }

    Value valueOfNow() {
        return new Value(world.now().toString());
    }

    void invalidated(String key) {
        invalidations.computeIfAbsent(key, any -> new ArrayList<>()).add(world.now());
    }

    /** A flush loses the invalidations that an instance had not yet heard of. */
    void flushed() {
        invalidations.clear();
    }

    /** The latest invalidation up to this time, or a time before everything. */
    Duration lastInvalidation(String key, Duration upTo) {
        return invalidations.getOrDefault(key, List.of()).stream()
                .filter(at -> at.compareTo(upTo) <= 0)
                .reduce(Duration.ofSeconds(-1), World::latest);
    }

    void landing(String key, StoredEntry entry, StoredEntry replaced) {
        assertThat(began(entry.value()))
                .as("a write from before the invalidation landed")
                .isGreaterThanOrEqualTo(lastInvalidation(key, world.now()));
        if (replaced != null) {
            assertThat(began(entry.value()))
                    .as("an older value overwrote a newer")
                    .isGreaterThanOrEqualTo(began(replaced.value()));
        }
    }

    void served(Answer answer, Duration knownInvalidation) {
        saw(answer.outcome().name());
        Duration began = began(answer.value());
        Duration age = world.now().minus(began);
        assertThat(began).as("an invalidated value was served").isGreaterThanOrEqualTo(knownInvalidation);
        assertThat(answer.age()).as("the age was understated").isGreaterThanOrEqualTo(age);
        assertThat(age).as("a %s was past its age bound", answer.outcome()).isLessThanOrEqualTo(ageBound(answer));
    }

    void saw(String event) {
        tally.merge(event, 1, Integer::sum);
    }

    Map<String, Integer> tally() {
        return tally;
    }

    private Duration ageBound(Answer answer) {
        Duration fresh = properties
                .queryTimeout()
                .plusMillis(Math.round(properties.ttl().toMillis() * (1 + properties.jitter())));
        return switch (answer.outcome()) {
            case HIT -> fresh;
            case STALE -> fresh.plus(properties.staleWhileRevalidate());
            case STALE_ON_ERROR -> fresh.plus(properties.staleIfError());
            case MISS, UNSTORED, COLLAPSED, UNAVAILABLE -> fresh.plus(properties.waitLimit());
        };
    }

    private static Duration began(Value value) {
        return Duration.parse(value.text());
    }
}
