package corral.cache;

import java.time.Duration;

/** The settings that can change while the service runs. A request keeps those that it arrived under. */
public record Settings(Strategy strategy, Duration ttl, double jitter, boolean guard) {

    public Settings {
        InvalidSettingException.check("ttl", ttl, Duration.ofMillis(10), Duration.ofDays(1));
        InvalidSettingException.check("jitter", jitter, jitter >= 0 && jitter < 1, "a share from 0 to below 1");
    }
}
