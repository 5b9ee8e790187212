package corral.cache;

import static corral.cache.InvalidSettingException.check;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationPropertiesSource;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * One cache's settings. A switch replaces the whole record, and a request keeps the one that it arrived under.
 *
 * @param strategy What happens when a value expires.
 * @param ttl How long a value is fresh, from when it is stored.
 * @param jitter Each TTL is drawn from plus or minus this share.
 * @param hardTtl Whether jitter only shortens the TTL.
 * @param staleWhileRevalidate How long past freshness a value may be served while it is refreshed.
 * @param staleIfError How long past freshness a value may be served when its source cannot answer.
 * @param ttlWithoutRedis How long a value is served after it was last known to be current, while Redis is away.
 * @param negativeTtl How long a null is cached. If unset, as long as any other value.
 * @param refresh Whose thread runs the loader: the caller's, or one in the background.
 * @param beta How eagerly a hit refreshes before expiry. Above 1 is earlier.
 * @param guard Whether the limiter and circuit breaker stand in front of the loader.
 * @param maxConcurrentQueries How many loads the limiter lets this instance run at once.
 * @param breakerThreshold How many keys must fail in a row to open the breaker.
 * @param failFast Whether a miss fails at once for a few seconds after its key's load has failed.
 * @param queryTimeout How long a load may take before another takes over.
 * @param failAtLimits Whether the limiter, the breaker and query-timeout may fail an annotated call.
 * @param lockWait How long a caller that may hold row locks waits for another's load, before it loads for itself.
 * @param commitWait The least time that callers wait for the commit of a transaction that has loaded their key.
 * @param idleTimeout How long after its last read the background strategy drops a key.
 * @param nearCacheSize The most that this cache keeps in memory. If unset, it may use all of corral.memory.
 * @param maxValueSize The largest encoded value that is cached.
 * @param keyPrefix Begins every Redis key and channel.
 * @param entryVersion Raise it when a deploy changes what is cached. Each version has its own entries.
 * @param source Names where the values come from. Each source has its own entries and leases.
 * @param detailedMetrics Whether the cache has histograms and further meters, which are over a thousand series.
 */
@ConfigurationPropertiesSource
public record CacheProperties(
        @DefaultValue("layered") String strategy,
        @DefaultValue("10m") Duration ttl,
        @DefaultValue("0.1") double jitter,
        @DefaultValue("true") boolean hardTtl,
        @DefaultValue("0s") Duration staleWhileRevalidate,
        @DefaultValue("0s") Duration staleIfError,
        @DefaultValue("1s") Duration ttlWithoutRedis,
        @Nullable Duration negativeTtl,
        @DefaultValue("caller") Refresh refresh,
        @DefaultValue("1.0") double beta,
        @DefaultValue("true") boolean guard,
        @DefaultValue("1000") int maxConcurrentQueries,
        @DefaultValue("50") int breakerThreshold,
        @DefaultValue("false") boolean failFast,
        @DefaultValue("60s") Duration queryTimeout,
        @DefaultValue("false") boolean failAtLimits,
        @DefaultValue("2s") Duration lockWait,
        @DefaultValue("250ms") Duration commitWait,
        @DefaultValue("5m") Duration idleTimeout,
        @Nullable DataSize nearCacheSize,
        @DefaultValue("8MB") DataSize maxValueSize,
        @DefaultValue("corral") String keyPrefix,
        @DefaultValue("1") int entryVersion,
        @DefaultValue("default") String source,
        @DefaultValue("false") boolean detailedMetrics) {

    public enum Refresh {
        /** For a loader that may read the tenant, the user or the request from its thread. */
        CALLER,
        /** For a loader that depends on its key alone. Nobody waits for a refresh. */
        BACKGROUND
    }

    private static final Duration SHORTEST = Duration.ofMillis(10);
    public static final Duration LONGEST = Duration.ofDays(365);

    public CacheProperties {
        check("ttl", ttl, SHORTEST, LONGEST);
        check("jitter", jitter, jitter >= 0 && jitter < 1, "a share from 0 to below 1");
        check("stale-while-revalidate", staleWhileRevalidate, Duration.ZERO, LONGEST);
        check("stale-if-error", staleIfError, Duration.ZERO, LONGEST);
        check("ttl-without-redis", ttlWithoutRedis, Duration.ZERO, LONGEST);
        check("negative-ttl", negativeTtl == null ? ttl : negativeTtl, SHORTEST, LONGEST);
        check("beta", beta, beta > 0 && beta <= 100, "a number above 0, up to 100");
        checkCount("max-concurrent-queries", maxConcurrentQueries);
        checkCount("breaker-threshold", breakerThreshold);
        check("query-timeout", queryTimeout, Duration.ofMillis(100), Duration.ofHours(1));
        check("lock-wait", lockWait, SHORTEST, Duration.ofHours(1));
        check("commit-wait", commitWait, Duration.ZERO, Duration.ofHours(1));
        check("idle-timeout", idleTimeout, Duration.ofSeconds(2), Duration.ofDays(1));
        if (nearCacheSize != null) {
            check("near-cache-size", nearCacheSize, nearCacheSize.toMegabytes() >= 1, "a size of 1MB or more");
        }
        check(
                "max-value-size",
                maxValueSize,
                maxValueSize.toKilobytes() >= 1 && maxValueSize.toMegabytes() <= 256,
                "a size from 1KB to 256MB");
        checkName("key-prefix", keyPrefix);
        checkName("source", source);
        check("entry-version", entryVersion, entryVersion >= 1, "a whole number from 1 up");
    }

    /** The longest that a request waits for one load: its time at the limiter, its run, and some slack. */
    public Duration waitLimit() {
        return queryTimeout.plusSeconds(1);
    }

    public long nearCacheBytes() {
        return nearCacheSize == null ? Long.MAX_VALUE : nearCacheSize.toBytes();
    }

    public long maxValueBytes() {
        return maxValueSize.toBytes();
    }

    private static void checkCount(String name, int count) {
        check(name, count, count >= 1 && count <= 10_000, "a whole number from 1 to 10000");
    }

    /** A brace would become the hash tag, and put every key in one Redis Cluster slot. */
    private static void checkName(String name, String text) {
        check(name, text, text.matches("[\\w.:%-]{1,500}"), "1 to 500 letters, digits or any of . : - _ %");
    }
}
