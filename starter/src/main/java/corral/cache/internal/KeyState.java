package corral.cache.internal;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * All that this instance knows about one key. The monitor makes "is it still valid? then keep it" atomic against an
 * invalidation. Nothing blocks while holding it, and a hit does not take it.
 */
final class KeyState<V> extends Validity {

    /** It is kept beside the text, because a {@link Key} would take heap for each of a million keys. */
    final String variant;

    // Only NearCache uses these three.
    final Memory.Item item;

    /** The next key with the same text. */
    volatile @Nullable KeyState<V> olderVariant;

    volatile @Nullable Alias alias;

    private volatile @Nullable Copy<V> copy;
    private volatile @Nullable Flight flight;

    /** The stamp of the last entry that was seen in the store, whether or not it could be used. */
    volatile long lastStoreStamp;

    /** Whether the last run of the loader ended in an outage. */
    volatile boolean loaderFailed;

    /** Whether the last load here left nothing to share. */
    volatile boolean lastLoadSharedNothing;

    volatile @Nullable Backoff backoff;

    KeyState(Key key, CacheWide cacheWide, long unknownUntil, Memory.Item item) {
        super(key.text(), cacheWide, unknownUntil);
        this.variant = key.variant();
        this.item = item;
    }

    Key key() {
        return new Key(text, variant);
    }

    boolean isOf(Key key) {
        return text.equals(key.text()) && variant.equals(key.variant());
    }

    /** The near copy, unless it has been invalidated. */
    @Nullable
    Copy<V> copy() {
        Copy<V> held = copy;
        return held != null && isValid(held) ? held : null;
    }

    /** Keeps the copy, unless it was invalidated or a younger one is here. */
    synchronized boolean keep(Copy<V> candidate) {
        Copy<V> kept = copy();
        // A copy's age errs on the old side, so a marked copy may look younger than the result that replaces it.
        boolean replacesMarked = kept != null && isMarked(kept) && !isMarked(candidate);
        if (!isValid(candidate) || (kept != null && kept.isYoungerThan(candidate) && !replacesMarked)) {
            return false;
        }
        stampLaterThan(candidate.stamp());
        copy = candidate;
        return true;
    }

    @Override
    synchronized void advance(long invalidated, long marked, Duration now) {
        super.advance(invalidated, marked, now);
        copy = copy();
    }

    /** For a copy that no longer decodes, or has been idle for too long. */
    synchronized void drop(Copy<V> useless) {
        copy = copy == useless ? null : copy;
    }

    @Nullable
    Flight flight() {
        return flight;
    }

    /** Replaces the key's flight if it is still the expected one, and returns whether it was. Null means none. */
    synchronized boolean replaceFlight(@Nullable Flight expected, @Nullable Flight next) {
        if (flight != expected) {
            return false;
        }
        flight = next;
        return true;
    }

    /** The backoff, unless it ended before this time. */
    @Nullable
    Backoff backoffAt(Duration time) {
        Backoff current = backoff;
        return current != null && current.retryAt().compareTo(time) > 0 ? current : null;
    }

    /** The heap that it takes, with its key and its copy. */
    long weight() {
        Copy<V> held = copy;
        Alias known = alias;
        return HeapSize.ofObject(9, 42)
                + HeapSize.ofText(text)
                + (variant.isEmpty() ? 0 : HeapSize.ofText(variant))
                + (known == null ? 0 : known.bytes() + HeapSize.MAP_ENTRY)
                + (held == null ? 0 : held.weight());
    }
}
