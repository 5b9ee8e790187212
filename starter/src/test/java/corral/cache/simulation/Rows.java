package corral.cache.simulation;

import corral.cache.annotation.CacheEntry;
import corral.cache.annotation.CacheEvictEach;
import corral.cache.annotation.CacheEvictTags;
import corral.cache.annotation.CacheableEach;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;

/** The simulated service's annotated methods. Each runs the statement that its caller gives it. */
@CacheConfig(cacheNames = "rows")
class Rows {

    private static final String TAGS = "'tag of ' + #p0";

    /** Every third version has a TTL of its own. */
    private static final String TTL = "#result % 3 == 0 ? '700ms' : null";

    private final World world;
    private final World.Jvm process;

    Rows(World world, World.Jvm process) {
        this.world = world;
        this.process = process;
    }

    @Cacheable(key = "#p0")
    @CacheEntry(tags = TAGS, ttl = TTL)
    public Integer find(Object key, IntSupplier statement) {
        return statement.getAsInt();
    }

    @Cacheable(key = "#p0")
    @CacheEntry(tags = TAGS, ttl = TTL)
    public CompletableFuture<Integer> findLater(Object key, IntSupplier statement) {
        return later(statement::getAsInt);
    }

    @CacheableEach(key = "#p0")
    @CacheEntry(tags = TAGS, ttl = TTL)
    public Map<String, Integer> findAll(List<String> keys, Function<List<String>, Map<String, Integer>> statement) {
        return statement.apply(keys);
    }

    @CacheableEach(key = "#p0")
    @CacheEntry(tags = TAGS, ttl = TTL)
    public CompletableFuture<Map<String, Integer>> findAllLater(
            List<String> keys, Function<List<String>, Map<String, Integer>> statement) {
        return later(() -> statement.apply(keys));
    }

    @CachePut(key = "#p0")
    @CacheEntry(tags = TAGS, ttl = TTL)
    public Integer put(Object key, IntSupplier statement) {
        int version = statement.getAsInt();
        // Other writers may come and go before the cache is told.
        world.sleep(world.upTo(Duration.ofMillis(world.chance(0.5) ? 300 : 2)));
        return version;
    }

    @CacheEvict(key = "#p0")
    public Integer evict(Object key, IntSupplier statement) {
        return statement.getAsInt();
    }

    @CacheEvict(allEntries = true)
    public Integer clear(IntSupplier statement) {
        return statement.getAsInt();
    }

    @CacheEvictEach(key = "#p0")
    public Integer evictAll(List<String> keys, IntSupplier statement) {
        return statement.getAsInt();
    }

    @CacheEvictTags(TAGS)
    public Integer evictTag(String key, IntSupplier statement) {
        return statement.getAsInt();
    }

    private <T> CompletableFuture<T> later(Supplier<T> statement) {
        CompletableFuture<T> result = new CompletableFuture<>();
        world.spawn(process, () -> {
            try {
                result.complete(statement.get());
            } catch (RuntimeException thrown) {
                result.completeExceptionally(thrown);
            }
        });
        return result;
    }
}
