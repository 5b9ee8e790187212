package corral.cache.internal;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Lets a fixed number of loads run at once. The rest queue in the order in which they came, without a thread. */
public final class Limiter {

    /** A place in the queue, and then the right to run. */
    final class Permit {

        /** Completes when the load may run, or the permit has been released. */
        final CompletableFuture<Boolean> turn = new CompletableFuture<>();

        private volatile boolean released;

        boolean isReleased() {
            return released;
        }

        /** Leaves the queue, or passes the right to run on. A second call does nothing. */
        void release() {
            Permit next = remove(this);
            turn.complete(false);
            if (next != null) {
                next.turn.complete(true);
            }
        }
    }

    private final int limit;
    private final Set<Permit> queue = new LinkedHashSet<>();
    private int inUse;

    Limiter(int limit) {
        this.limit = limit;
    }

    public int limit() {
        return limit;
    }

    public synchronized int inUse() {
        return inUse;
    }

    synchronized Permit request() {
        Permit permit = new Permit();
        if (inUse < limit) {
            inUse++;
            permit.turn.complete(true);
        } else {
            queue.add(permit);
        }
        return permit;
    }

    /** For a load that can be put off. It gets a permit only if that leaves one for a miss, or if there is only one. */
    synchronized @Nullable Permit requestIfSpare() {
        return inUse < Math.max(1, limit - 1) ? request() : null;
    }

    /** Returns the permit whose turn it now is, if any. */
    private synchronized @Nullable Permit remove(Permit permit) {
        boolean wasRunning = !permit.released && !queue.remove(permit);
        permit.released = true;
        if (!wasRunning) {
            return null;
        }
        if (queue.isEmpty()) {
            inUse--;
            return null;
        }
        Permit next = queue.iterator().next();
        queue.remove(next);
        return next;
    }
}
