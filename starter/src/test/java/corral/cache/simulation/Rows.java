package corral.cache.simulation;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;

/** The simulated service's annotated methods. Each runs the statement that its caller gives it. */
@CacheConfig(cacheNames = "rows")
class Rows {

    private final World world;
    private final World.Jvm process;

    Rows(World world, World.Jvm process) {
        this.world = world;
        this.process = process;
    }

    @Cacheable(key = "#p0")
    public Integer find(Object key, IntSupplier statement) {
        return statement.getAsInt();
    }

    @Cacheable(key = "#p0")
    public CompletableFuture<Integer> findLater(Object key, IntSupplier statement) {
        CompletableFuture<Integer> result = new CompletableFuture<>();
        world.spawn(process, () -> {
            try {
                result.complete(statement.getAsInt());
            } catch (RuntimeException thrown) {
                result.completeExceptionally(thrown);
            }
        });
        return result;
    }

    @CachePut(key = "#p0")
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
}
