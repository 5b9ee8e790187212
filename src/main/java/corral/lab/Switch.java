package corral.lab;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Settings that the lab wants on every instance for a while. The first instance to be sent them checks them. */
final class Switch {

    private final Instant until;
    private volatile Settings settings;
    private volatile @Nullable Switch fallback;
    private volatile @Nullable String refusal;

    /** @param fallback what stays in force if the service refuses these settings */
    Switch(Settings settings, Instant until, @Nullable Switch fallback) {
        this.settings = settings;
        this.until = until;
        this.fallback = fallback;
    }

    @JsonProperty
    Settings settings() {
        return settings;
    }

    @JsonProperty
    Instant until() {
        return until;
    }

    void accepted(Settings asTheServiceSpellsThem) {
        settings = asTheServiceSpellsThem;
        fallback = null;
    }

    void refused(String reason) {
        refusal = reason;
    }

    @Nullable
    String refusal() {
        return refusal;
    }

    /** This switch, or its fallback if it was refused; null once that has run out. */
    @Nullable
    Switch inForce() {
        Switch current = refusal == null ? this : fallback;
        return current != null && current.refusal == null && current.until.isAfter(Instant.now()) ? current : null;
    }

    /** The last switch that no instance can refuse any more, so that fallbacks never form a chain. */
    Switch lastAccepted() {
        Switch earlier = fallback;
        return earlier == null ? this : earlier;
    }
}
