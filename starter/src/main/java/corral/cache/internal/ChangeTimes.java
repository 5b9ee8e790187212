package corral.cache.internal;

import java.time.Duration;

/** When one key, or a whole cache, was last invalidated and last marked for refresh. The times only move forward. */
class ChangeTimes {

    // On the store's clock.
    private volatile long invalidatedAt;
    private volatile long markedAt;

    /** When this instance last learnt of such a change, on its own clock in nanoseconds. */
    private volatile long learntAt;

    ChangeTimes(long learntAt) {
        this.learntAt = learntAt;
    }

    final long invalidatedAt() {
        return invalidatedAt;
    }

    final long markedAt() {
        return markedAt;
    }

    final long changedAt() {
        return Math.max(invalidatedAt, markedAt);
    }

    final long learntAt() {
        return learntAt;
    }

    /** Whether every change that this instance knows of was already known at this time, on its own clock. */
    final boolean wereKnownAt(Duration time) {
        return learntAt < time.toNanos();
    }

    /** The time of the last change if it was already known at this time, and otherwise 0. */
    final synchronized long changeKnownAt(Duration time) {
        return wereKnownAt(time) ? changedAt() : 0;
    }

    synchronized void advance(long invalidated, long marked, Duration now) {
        if (invalidated > invalidatedAt || marked > markedAt) {
            learntAt = now.toNanos();
            invalidatedAt = Math.max(invalidatedAt, invalidated);
            markedAt = Math.max(markedAt, marked);
        }
    }

    /** Takes on what another knows, as of when that one learnt it. */
    final synchronized void learnTimesFrom(ChangeTimes other) {
        invalidatedAt = Math.max(invalidatedAt, other.invalidatedAt);
        markedAt = Math.max(markedAt, other.markedAt);
        learntAt = Math.max(learntAt, other.learntAt);
    }

    final void advance(Change.Kind kind, long at, Duration now) {
        advance(kind == Change.Kind.INVALIDATED ? at : 0, kind == Change.Kind.MARKED ? at : 0, now);
    }
}
