package corral.cache.internal;

import org.jspecify.annotations.Nullable;

/**
 * Something that one instance tells the others. Hearing it twice, late or out of order does no harm.
 *
 * @param key null for every key
 * @param at on the store's clock, in microseconds
 */
public record Change(Kind kind, @Nullable String key, long at) {

    public enum Kind {
        /** Entries stamped up to this time are wrong. */
        INVALIDATED,
        /** Entries stamped up to this time are to be loaded again, and served meanwhile. */
        MARKED,
        /** An entry with this stamp was stored, or the key's lease can be taken. */
        STORED,
        /** Entries stamped up to this time are wrong if they have this tag. The key is its name in {@link EvictedTags}. */
        TAG_EVICTED,
        /** An invalidation of the key is under way, and has no time yet. Only a sharded store says this. */
        ANNOUNCED;

        /** Whether no instance may serve the older values once it has been made. */
        boolean makesValuesWrong() {
            return this == INVALIDATED || this == TAG_EVICTED;
        }

        boolean isOfAnInvalidation() {
            return this == INVALIDATED || this == ANNOUNCED;
        }
    }
}
