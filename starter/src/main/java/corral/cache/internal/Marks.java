package corral.cache.internal;

/** When one key, or a whole cache, was last invalidated and last marked for refresh. The times only move forward. */
class Marks {

    private volatile long invalidatedAt;
    private volatile long markedAt;

    final long invalidatedAt() {
        return invalidatedAt;
    }

    /** An entry with a later stamp than this is neither invalidated nor marked. */
    final long changedAt() {
        return Math.max(invalidatedAt, markedAt);
    }

    synchronized void advance(long invalidated, long marked) {
        invalidatedAt = Math.max(invalidatedAt, invalidated);
        markedAt = Math.max(markedAt, marked);
    }

    final void advance(Change.Kind kind, long at) {
        advance(kind == Change.Kind.INVALIDATED ? at : 0, kind == Change.Kind.MARKED ? at : 0);
    }
}
