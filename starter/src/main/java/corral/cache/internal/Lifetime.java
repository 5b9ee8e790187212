package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.EntryOptions;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What ends one entry, apart from a change to its key or its cache.
 *
 * @param ttl null for the cache's
 * @param idle if it is not null, each read sets the time that the entry has left to this
 * @param tags by their names in {@link EvictedTags}
 */
public record Lifetime(@Nullable Duration ttl, @Nullable Duration idle, List<String> tags) {

    public static final Lifetime USUAL = new Lifetime(null, null, List.of());

    public Lifetime {
        ttl = ttl == null ? null : Durations.min(Durations.max(ttl, Duration.ZERO), CacheProperties.LONGEST);
        idle = idle == null ? null : Durations.min(idle, CacheProperties.LONGEST);
    }

    public static Lifetime of(EntryOptions options) {
        return options.equals(EntryOptions.NONE)
                ? USUAL
                : new Lifetime(
                        options.ttl(),
                        null,
                        options.tags().stream()
                                .map(EvictedTags::nameOf)
                                .sorted()
                                .toList());
    }

    /** For a value whose tags cannot be told. It is evicted with any of them. */
    public Lifetime withEveryTag() {
        return new Lifetime(ttl, idle, List.of(EvictedTags.EVERY_TAG));
    }

    /** About how many bytes of heap an entry pays for it. */
    int weight() {
        return equals(USUAL) ? 0 : 80 + 70 * tags.size();
    }

    boolean isOverAfter(Duration age) {
        return ttl != null && ttl.compareTo(age) <= 0;
    }
}
