package corral.cache;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one entry has of its own.
 *
 * @param ttl null for the cache's. Any other is a hard bound: no stale window adds to it. With zero or less, the value is
 *     not cached.
 * @param tags evicting any of them evicts the entry
 */
public record EntryOptions(@Nullable Duration ttl, Set<String> tags) {

    public static final int MAX_TAGS = 32;
    public static final int MAX_TAG_LENGTH = 256;

    public static final EntryOptions NONE = new EntryOptions(null, Set.of());

    /** Throws IllegalArgumentException if there are too many tags, or one is too long. */
    public EntryOptions {
        tags = Set.copyOf(tags);
        tags.forEach(EntryOptions::checkTag);
        if (tags.size() > MAX_TAGS) {
            throw new IllegalArgumentException(
                    "An entry has at most %d tags, and this one has %d.".formatted(MAX_TAGS, tags.size()));
        }
    }

    public static EntryOptions ofTtl(Duration ttl) {
        return new EntryOptions(ttl, Set.of());
    }

    public static EntryOptions ofTags(String... tags) {
        return NONE.withTags(tags);
    }

    /** The same TTL, with these tags. */
    public EntryOptions withTags(String... others) {
        return new EntryOptions(ttl, Set.copyOf(List.of(others)));
    }

    /** Throws IllegalArgumentException if no entry can have this tag. */
    public static void checkTag(String tag) {
        if (tag.length() > MAX_TAG_LENGTH) {
            throw new IllegalArgumentException(
                    "A tag has at most %d characters, and this one has %d.".formatted(MAX_TAG_LENGTH, tag.length()));
        }
    }
}
