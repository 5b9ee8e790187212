package corral.cache.spring.annotation;

import corral.cache.internal.Counts;
import corral.cache.internal.Engine;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.cache.CacheStatistics;
import org.springframework.data.redis.cache.CacheStatisticsCollector;
import org.springframework.data.redis.cache.RedisCacheWriter;

/**
 * The native cache of a {@link CorralCache}, which as a RedisCache must have a writer. Spring's own would work on keys that
 * Corral does not use, so an eviction through it would do nothing. This one gives statistics, and refuses all else.
 */
final class StatisticsOnlyWriter implements RedisCacheWriter {

    private record Statistics(
            String getCacheName, long getPuts, long getHits, long getMisses, long getDeletes, Instant getLastReset)
            implements CacheStatistics {

        @Override
        public long getGets() {
            return getHits + getMisses;
        }

        @Override
        public long getLockWaitDuration(TimeUnit unit) {
            return 0;
        }

        @Override
        public Instant getSince() {
            return startOfProcess();
        }
    }

    private final Engine<?> engine;

    /** The totals when they were last cleared. */
    private volatile Statistics cleared = new Statistics("", 0, 0, 0, 0, Instant.MIN);

    StatisticsOnlyWriter(Engine<?> engine) {
        this.engine = engine;
    }

    @Override
    public CacheStatistics getCacheStatistics(String name) {
        Statistics before = cleared;
        Statistics now = totals();
        return new Statistics(
                name,
                now.getPuts - before.getPuts,
                now.getHits - before.getHits,
                now.getMisses - before.getMisses,
                now.getDeletes - before.getDeletes,
                Collections.max(List.of(before.getLastReset, startOfProcess())));
    }

    @Override
    public void clearStatistics(String name) {
        cleared = totals();
    }

    @Override
    public byte[] get(String name, byte[] key) {
        throw refusal();
    }

    @Override
    public CompletableFuture<byte[]> retrieve(String name, byte[] key, @Nullable Duration ttl) {
        throw refusal();
    }

    @Override
    public void put(String name, byte[] key, byte[] value, @Nullable Duration ttl) {
        throw refusal();
    }

    @Override
    public CompletableFuture<Void> store(String name, byte[] key, byte[] value, @Nullable Duration ttl) {
        throw refusal();
    }

    @Override
    public byte[] putIfAbsent(String name, byte[] key, byte[] value, @Nullable Duration ttl) {
        throw refusal();
    }

    @Override
    public void evict(String name, byte[] key) {
        throw refusal();
    }

    @Override
    public void clear(String name, byte[] pattern) {
        throw refusal();
    }

    @Override
    public RedisCacheWriter withStatisticsCollector(CacheStatisticsCollector collector) {
        throw refusal();
    }

    private Statistics totals() {
        Counts counts = engine.vitals().counts();
        Instant now =
                startOfProcess().plusMillis(ManagementFactory.getRuntimeMXBean().getUptime());
        return new Statistics(
                "", counts.puts.sum(), counts.hits.sum(), counts.misses.sum(), counts.invalidations.sum(), now);
    }

    private static Instant startOfProcess() {
        return Instant.ofEpochMilli(ManagementFactory.getRuntimeMXBean().getStartTime());
    }

    private UnsupportedOperationException refusal() {
        return new UnsupportedOperationException(
                "Corral serves cache '%s', and its native cache only gives statistics. Call the Cache's own methods."
                        .formatted(engine.name()));
    }
}
