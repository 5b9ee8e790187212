package corral.cache;

import org.springframework.core.ParameterizedTypeReference;

/** Makes named caches. Inject it. Asking for a name again gives the same cache. */
public interface Corral {

    /** The cache with the settings under {@code corral.caches.<name>} and {@code corral.defaults}. */
    <V> Cache<V> cache(String name, Class<V> type);

    /** The same for a generic type, such as {@code List<Product>}. */
    <V> Cache<V> cache(String name, ParameterizedTypeReference<V> type);

    /** The same with a codec of your own. */
    <V> Cache<V> cache(String name, Codec<V> codec);

    /** The same with settings of your own, in place of the configured ones. */
    <V> Cache<V> cache(String name, Codec<V> codec, CacheProperties properties);

    /**
     * Invalidates the entries that have any of these tags, in every cache, with one write to Redis for each tag. It returns
     * as {@link Cache#evict} does.
     */
    boolean evictTags(String... tags);
}
