package corral.cache.internal;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * All that this instance knows about one key. The monitor makes "is it still valid? then keep it" atomic against an
 * invalidation. Nothing blocks while holding it, and a hit does not take it.
 */
final class KeyState<V> extends Marks {

    final String key;
    private final Marks cacheWide;

    private volatile @Nullable Copy<V> copy;
    private @Nullable Flight flight;
    private @Nullable CompletableFuture<Boolean> nextResult;

    /** The highest stamp or store time that has been seen or given out for this key. */
    private long latest;

    /** The stamp of the last entry that was seen in the store, whether or not it could be used. */
    volatile long knownStamp;

    /** Whether the last run of the loader ended in an outage. */
    volatile boolean loaderFailed;

    volatile @Nullable Backoff backoff;

    KeyState(String key, Marks cacheWide) {
        this.key = key;
        this.cacheWide = cacheWide;
    }

    /** The near copy, unless it has been invalidated. */
    @Nullable
    Copy<V> copy() {
        Copy<V> held = copy;
        return held != null && isValid(held) ? held : null;
    }

    /** The near copy, unless it has been invalidated or marked for refresh. */
    @Nullable
    Copy<V> unchangedCopy() {
        Copy<V> held = copy;
        return held != null && !isMarked(held) ? held : null;
    }

    /** Only an entry with a later stamp than this may be served to a request that arrives now. */
    long floor() {
        return Math.max(invalidatedAt(), cacheWide.invalidatedAt());
    }

    boolean isValid(Copy<?> candidate) {
        return candidate.stamp() > floor();
    }

    boolean isMarked(Copy<?> candidate) {
        return candidate.stamp() <= Math.max(changedAt(), cacheWide.changedAt());
    }

    /** Keeps the copy, unless it was invalidated or a younger one is here. */
    synchronized boolean keep(Copy<V> candidate) {
        Copy<V> kept = copy();
        // A copy's age errs on the old side, so a marked copy may look younger than the result that replaces it.
        boolean replacesMarked = kept != null && isMarked(kept) && !isMarked(candidate);
        if (!isValid(candidate) || (kept != null && kept.isYoungerThan(candidate) && !replacesMarked)) {
            return false;
        }
        latest = Math.max(latest, candidate.stamp());
        copy = candidate;
        return true;
    }

    @Override
    synchronized void advance(long invalidated, long marked) {
        super.advance(invalidated, marked);
        copy = copy();
    }

    /** Applies a change that the store did not record, to all that has been read or has started loading so far. */
    synchronized void advanceAlone(Change.Kind kind) {
        advance(kind, nextStamp());
    }

    synchronized void sawStoreTime(long now) {
        latest = Math.max(latest, now - 1);
    }

    /** The stamp for a load that starts now: after every change that is known here, and before any other. */
    synchronized long nextStamp() {
        latest = 1 + Math.max(latest, Math.max(changedAt(), cacheWide.changedAt()));
        return latest;
    }

    /** Makes this the key's flight, or returns the one that is under way. */
    synchronized Flight join(Flight mine) {
        if (flight == null) {
            flight = mine;
        }
        return flight;
    }

    synchronized void leave(Flight ended) {
        if (flight == ended) {
            flight = null;
            nextResult = null;
        }
    }

    synchronized boolean isLoading() {
        return flight != null;
    }

    /** Completes when another instance next stores a result. Ask before looking, so that none is missed. */
    synchronized CompletableFuture<Boolean> nextResult() {
        if (nextResult == null || nextResult.isDone()) {
            nextResult = new CompletableFuture<>();
        }
        return nextResult;
    }

    synchronized void announceResult() {
        if (nextResult != null) {
            nextResult.complete(true);
        }
    }

    /** The backoff, unless it ended before this time. */
    @Nullable
    Backoff backoffAt(Duration time) {
        Backoff current = backoff;
        return current != null && current.retryAt().compareTo(time) > 0 ? current : null;
    }

    int weight() {
        Copy<V> held = copy;
        return held == null ? 0 : held.weight();
    }
}
