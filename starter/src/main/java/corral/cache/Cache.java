package corral.cache;

import java.time.Duration;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * One named cache, shared by every instance of a service. A key is any text of up to 1,024 characters.
 *
 * <p>Once {@link #put}, {@link #evict} or {@link #clear} has returned true, no instance that can reach Redis serves the
 * older value. That takes two round trips, or up to a second if an instance has just died.
 *
 * <p>No method fails because Redis is away. The five that change the cache then apply on this instance alone, and return
 * false. The change is queued and reaches the fleet later.
 */
public interface Cache<V> {

    /** The expensive thing. Null is a result like any other, and is cached for {@code negative-ttl}. */
    @FunctionalInterface
    interface Loader<V> {
        @Nullable
        V load(String key);
    }

    /**
     * What is held for one key.
     *
     * @param near this instance's copy
     * @param shared the fleet's entry; null also if Redis did not answer
     * @param loadingHere whether this instance is loading the key, or waiting for another to
     * @param leased whether any instance holds the key's lease
     * @param invalidatedLately whether Redis still remembers an invalidation of the key
     */
    record Inspection(
            @Nullable Held near,
            @Nullable Held shared,
            boolean loadingHere,
            boolean leased,
            boolean invalidatedLately,
            boolean redisAnswered) {

        public record Held(Duration age, Duration freshFor, boolean markedForRefresh) {}
    }

    String name();

    /** The settings in force. */
    CacheProperties properties();

    /**
     * Returns the cached value, or else the loader's. The loader's exception is thrown unchanged.
     *
     * @throws UnavailableException if there is nothing to serve, and the load was refused or took too long
     */
    @Nullable
    V get(String key, Loader<V> loader);

    /** Like {@link #get}, and also tells how the value was found and how old it is. */
    Result<V> fetch(String key, Loader<V> loader);

    /** Replaces the value. One that cannot be stored evicts the old, and throws IllegalArgumentException. */
    boolean put(String key, @Nullable V value);

    /** Invalidates the key: its value is wrong, and readers wait for a new one. */
    boolean evict(String key);

    /** Invalidates every key, with one write to Redis. */
    boolean clear();

    /** Marks the key, so that its next read starts a load. The old value is served until the new one lands. */
    boolean refresh(String key);

    /** Marks every key, with one write to Redis. */
    boolean refreshAll();

    /** Looks at the key without loading it. */
    Inspection inspect(String key);

    /** Loads these keys, sharing the work with other instances. Returns how many were ready within the limit. */
    int warm(Collection<String> keys, Loader<V> loader, Duration limit);

    /** Has the {@code background} strategy keep the key fresh although nobody reads it. */
    void pin(String key, Loader<V> loader);
}
