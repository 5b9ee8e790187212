package corral.cache.internal;

import corral.cache.internal.EvictedTags.Eviction;

/** The changes that reach many of one cache's keys: its last clear and refresh mark, and the evictions of tags and prefixes. */
final class CacheWide extends ChangeTimes {

    final EvictedTags tags;

    private final String cache;

    /** @param cache its name in its group's log */
    CacheWide(String cache, EvictedTags tags) {
        super(Long.MIN_VALUE);
        this.cache = cache;
        this.tags = tags;
    }

    Eviction lastEvictionOf(String text, Lifetime lifetime) {
        return tags.lastOf(cache, text, lifetime.tags());
    }
}
