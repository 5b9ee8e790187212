package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.InvalidSettingException;
import corral.cache.Staleness;
import corral.cache.Strategy;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** A cache's properties, with the strategy that they name. */
record ActiveSettings(CacheProperties properties, Strategy strategy) {

    /** Finds the strategy however its name was typed: {@code Single_Flight} is {@code single-flight}. */
    static ActiveSettings of(CacheProperties properties, List<Strategy> strategies) {
        Strategy strategy = strategies.stream()
                .filter(known -> letters(known.name()).equalsIgnoreCase(letters(properties.strategy())))
                .findAny()
                .orElseThrow(() -> new InvalidSettingException(
                        "strategy",
                        properties.strategy(),
                        "one of "
                                + String.join(
                                        ", ",
                                        strategies.stream().map(Strategy::name).toList())));
        if (strategy.usesTimer() && properties.refresh() == CacheProperties.Refresh.CALLER) {
            throw new InvalidSettingException(
                    "strategy", strategy.name(), "it with refresh: background, because its timer has no caller");
        }
        return new ActiveSettings(properties, strategy);
    }

    Staleness staleness() {
        return strategy.staleness(properties);
    }

    /** The age at which a result turns stale. A TTL runs from when the result lands, and an age from its load. */
    Duration freshFor(Encoded value, Duration now, Duration cost, double draw) {
        Duration own = value.lifetime().ttl();
        Duration ttl = value.bytes() == null ? negativeTtl() : properties.ttl();
        if (own != null) {
            Duration left = own.minus(now.minus(value.madeAt()));
            ttl = value.bytes() == null && properties.negativeTtl() != null ? Durations.min(left, ttl) : left;
        }
        double jitter = value.lifetime().idle() == null ? properties.jitter() : 0;
        double factor = 1 + jitter * (properties.hardTtl() || own != null ? draw - 1 : 2 * draw - 1);
        return cost.plusMillis(Math.round(ttl.toMillis() * factor));
    }

    /** How long the store keeps the entry, counted from its stamp. */
    Duration keepFor(StoredEntry entry) {
        return entry.bytes() == null || entry.lifetime().ttl() != null
                ? entry.freshFor()
                : entry.freshFor().plus(staleness().longest());
    }

    /** No entry that is made under these settings is kept for longer, unless it has its own TTL. */
    Duration longestLife() {
        return Durations.max(properties.ttl(), negativeTtl())
                .multipliedBy(2)
                .plus(properties.waitLimit())
                .plus(staleness().longest());
    }

    private Duration negativeTtl() {
        return Objects.requireNonNullElse(properties.negativeTtl(), properties.ttl());
    }

    private static String letters(String name) {
        return name.replaceAll("[-_\\s]", "");
    }
}
