package corral.cache;

import static corral.cache.InvalidSettingException.check;
import static java.time.temporal.ChronoUnit.SECONDS;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DataSizeUnit;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;
import org.springframework.util.unit.DataUnit;

/**
 * The cache's configuration. {@link Settings} checks and holds the four values that can be switched live.
 *
 * @param strategy What happens when a value expires.
 * @param ttl How long a value is fresh.
 * @param jitter Each TTL is drawn from plus or minus this share.
 * @param staleWhileRevalidate How long past freshness a value may be served while it is refreshed.
 * @param staleIfError How long past freshness a value may be served when Postgres cannot answer.
 * @param negativeTtl How long "no such region" is cached.
 * @param beta How eagerly XFetch refreshes. Above 1 is earlier.
 * @param guard Whether the limiter and circuit breaker stand in front of Postgres.
 * @param maxConcurrentQueries How many queries the limiter lets this instance run at once.
 * @param queryTimeout How long a query may run before Postgres stops it.
 * @param regions The regions to warm up, and for the background strategy to keep fresh. If empty, warm-up takes all.
 * @param idleTimeout How long after its last read the background strategy drops any other region.
 * @param warmUpTimeout How long warm-up may delay readiness. Zero turns it off.
 * @param nearCacheSize How much this instance keeps in its own memory.
 * @param keyPrefix Begins every Redis key and channel. Deployments that share a Redis each need their own.
 * @param entryVersion Raise it when a deploy changes what is cached. Each version has its own entries.
 */
@ConfigurationProperties(prefix = "pricing.cache", ignoreUnknownFields = false)
public record CacheProperties(
        @DefaultValue("layered") String strategy,
        @DefaultValue("60s") @DurationUnit(SECONDS) Duration ttl,
        @DefaultValue("0.1") double jitter,
        @DefaultValue("30s") @DurationUnit(SECONDS) Duration staleWhileRevalidate,
        @DefaultValue("5m") @DurationUnit(SECONDS) Duration staleIfError,
        @DefaultValue("2s") @DurationUnit(SECONDS) Duration negativeTtl,
        @DefaultValue("1.0") double beta,
        @DefaultValue("true") boolean guard,
        @DefaultValue("4") int maxConcurrentQueries,
        @DefaultValue("5s") @DurationUnit(SECONDS) Duration queryTimeout,
        @DefaultValue List<String> regions,
        @DefaultValue("5m") @DurationUnit(SECONDS) Duration idleTimeout,
        @DefaultValue("20s") @DurationUnit(SECONDS) Duration warmUpTimeout,

        @DefaultValue("32MB") @DataSizeUnit(DataUnit.MEGABYTES)
        DataSize nearCacheSize,

        @DefaultValue("corral") String keyPrefix,
        @DefaultValue("1") int entryVersion) {

    public CacheProperties {
        check("stale-while-revalidate", staleWhileRevalidate, Duration.ZERO, Duration.ofDays(1));
        check("stale-if-error", staleIfError, Duration.ZERO, Duration.ofDays(1));
        check("negative-ttl", negativeTtl, Duration.ofMillis(10), Duration.ofDays(1));
        check("beta", beta, beta > 0 && beta <= 100, "a number above 0, up to 100");
        check(
                "max-concurrent-queries",
                maxConcurrentQueries,
                maxConcurrentQueries >= 1 && maxConcurrentQueries <= 64,
                "a number from 1 to 64");
        check("query-timeout", queryTimeout, Duration.ofMillis(100), Duration.ofMinutes(5));
        check("idle-timeout", idleTimeout, Duration.ofSeconds(2), Duration.ofDays(1));
        check("warm-up-timeout", warmUpTimeout, Duration.ZERO, Duration.ofHours(1));
        check("near-cache-size", nearCacheSize, nearCacheSize.toMegabytes() >= 1, "a size of 1MB or more");
        keyPrefix = keyPrefix.strip();
        // A brace would become the hash tag, and put every key in one Redis Cluster slot.
        check(
                "key-prefix",
                keyPrefix,
                keyPrefix.matches("[\\w.:-]{1,64}"),
                "1 to 64 letters, digits or any of . : - _");
        check("entry-version", entryVersion, entryVersion >= 1, "a whole number from 1 up");
        regions = regions.stream()
                .map(region -> region.strip().toLowerCase(Locale.ROOT))
                .toList();
    }

    /** The longest that a request waits for a query: its time at the limiter, its run, and some slack. */
    public Duration waitLimit() {
        return queryTimeout.plusSeconds(1);
    }
}
