package corral.benchmark.rig;

import java.time.Duration;
import java.util.Map;

/** A strategy of Corral's or a peer, with the settings that can be switched live. Peers take only the TTL. */
public record Contender(String name, Duration ttl, boolean guard) {
    /** The guard is off, so that what shows is the strategy's own doing. */
    public static Contender named(String name) {
        return new Contender(name, Arena.TTL, false);
    }

    public Contender withTtl(Duration other) {
        return new Contender(name, other, guard);
    }

    public Contender guarded() {
        return new Contender(name, ttl, true);
    }

    public Map<String, String> settings() {
        return Map.of("strategy", name, "ttl", ttl.toMillis() + "ms", "guard", Boolean.toString(guard));
    }
}
