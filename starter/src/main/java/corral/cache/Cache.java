package corral.cache;

import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * One named cache, shared by every instance of a service. A key is any text of up to 1,024 characters.
 *
 * <p>Once a put, an eviction or a clear has returned true, no instance that can reach Redis serves the
 * older value. That takes two round trips, or up to a second if an instance has just died.
 *
 * <p>No method fails because Redis is away. Those that change the cache then apply on this instance alone, and return
 * false. The change is queued and reaches the fleet later.
 */
public interface Cache<V> {

    /** The expensive thing. Null is a result like any other, and is cached for {@code negative-ttl}. */
    @FunctionalInterface
    interface Loader<V> {
        @Nullable
        V load(String key);

        /** The TTL and the tags of what it has just loaded. */
        default EntryOptions optionsFor(String key, @Nullable V value) {
            return EntryOptions.NONE;
        }

        /** The same loader, with a function that gives each key and value their options. */
        default Loader<V> with(BiFunction<String, @Nullable V, EntryOptions> options) {
            return new Loader<>() {
                @Override
                public @Nullable V load(String key) {
                    return Loader.this.load(key);
                }

                @Override
                public EntryOptions optionsFor(String key, @Nullable V value) {
                    return options.apply(key, value);
                }
            };
        }
    }

    /** Loads many keys at once. It may return only keys that it was given, and one that it leaves out is cached as null. */
    @FunctionalInterface
    interface BatchLoader<V> {
        Map<String, ? extends @Nullable V> load(Set<String> keys);
    }

    /**
     * What is held for one key.
     *
     * @param near this instance's copy
     * @param shared the fleet's entry; null also if Redis did not answer
     * @param loadingHere whether this instance is loading the key, or waiting for another to
     * @param leased whether any instance holds the key's lease
     * @param invalidatedLately whether Redis or this instance remembers an invalidation of the key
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

    /** Like {@link #get}, with a function that gives a value which is loaded its TTL and tags. */
    default @Nullable V get(String key, Loader<V> loader, BiFunction<String, @Nullable V, EntryOptions> options) {
        return get(key, loader.with(options));
    }

    /**
     * Returns the values of the keys that have one, in the order of the keys. The loader runs on this thread, and is given
     * the keys that no instance has or is loading, up to 500 at a time.
     */
    default Map<String, V> getAll(Collection<String> keys, BatchLoader<V> loader) {
        return getAll(keys, loader, (key, value) -> EntryOptions.NONE);
    }

    /** The same, with a function that gives each value which is loaded its TTL and tags. */
    Map<String, V> getAll(
            Collection<String> keys, BatchLoader<V> loader, BiFunction<String, @Nullable V, EntryOptions> options);

    /** Like {@link #get}, and also tells how the value was found and how old it is. */
    Result<V> fetch(String key, Loader<V> loader);

    /** Replaces the value. One that cannot be stored evicts the old, and throws IllegalArgumentException. */
    default boolean put(String key, @Nullable V value) {
        return put(key, value, EntryOptions.NONE);
    }

    /** The same, with a TTL and tags. */
    boolean put(String key, @Nullable V value, EntryOptions options);

    /** Invalidates the key: its value is wrong, and readers wait for a new one. */
    boolean evict(String key);

    /** Invalidates these keys, and waits for the other instances once. More than 10,000 clear the cache. */
    boolean evictAll(Collection<String> keys);

    /** Invalidates every key that begins with this text, with one write to Redis. Only its first 200 characters count. */
    boolean evictPrefix(String prefix);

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
