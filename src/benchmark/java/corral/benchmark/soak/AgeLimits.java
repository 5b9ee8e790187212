package corral.benchmark.soak;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The settings that bound an answer's age, and the bounds that the manual derives from them. */
record AgeLimits(
        Duration ttl, double jitter, Duration staleWhileRevalidate, Duration staleIfError, Duration queryTimeout) {
    enum Kind {
        FRESH,
        STALE,
        STALE_ON_ERROR,
        WAITED;

        static Kind of(String cacheStatus) {
            if (cacheStatus.contains("stale-if-error")) {
                return STALE_ON_ERROR;
            }
            if (cacheStatus.contains("fwd=")) {
                return WAITED;
            }
            return cacheStatus.contains("ttl=-") ? STALE : FRESH;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', ' ');
        }
    }

    Duration of(Kind kind) {
        Duration fresh = queryTimeout.plusMillis(Math.round(ttl.toMillis() * (1 + jitter)));
        return switch (kind) {
            case FRESH -> fresh;
            case STALE -> fresh.plus(staleWhileRevalidate);
            case STALE_ON_ERROR -> fresh.plus(staleIfError);
            case WAITED -> fresh.plus(queryTimeout).plusSeconds(1);
        };
    }

    List<String> arguments() {
        return List.of(
                "--pricing.cache.ttl=" + ttl,
                "--pricing.cache.jitter=" + jitter,
                "--pricing.cache.stale-while-revalidate=" + staleWhileRevalidate,
                "--pricing.cache.stale-if-error=" + staleIfError,
                "--pricing.cache.query-timeout=" + queryTimeout);
    }
}
