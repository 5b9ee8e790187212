package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.UnavailableException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to get a key's next entry. One read leads it, and the other reads on this instance wait for its end. It
 * holds the lease and the limiter's permit, and gives both back however it ends, so neither can leak.
 */
final class Flight {

    sealed interface End {}

    /** There is an entry. Its outcome is a hit if it was found, and not loaded or waited for. */
    record Landed(Lookup lookup) implements End {}

    /** The source is down, or the guard refused the load. That is the answer for the waiters too. */
    record Failed(UnavailableException failure) implements End {}

    /** The load ran, and left nothing to share: it threw, its result may not be cached, or it was not committed. */
    record NothingToShare() implements End {}

    /** The leader has given up, or made way for another. Its load may still be running. */
    record LeaderLeft() implements End {}

    final CompletableFuture<End> end = new CompletableFuture<>();

    /** See {@link Caller#method}. */
    final Object method;

    /** Whether the leader holds the database connection that its load will use. */
    volatile boolean hasConnection;

    /** Whether it has replaced a flight whose load is still running. */
    volatile boolean isTakeover;

    /** Whether the leader is done with asking for the lease, and is to run the load itself. */
    volatile boolean loadsHere;

    /** Whether the lease's holder on another instance has said that it may be queueing for a connection. */
    volatile boolean queueingElsewhere;

    /** The invalidations that were known after the store's first reply, which may tell of one that we had not heard. */
    volatile Validity.@Nullable KnownInvalidations knownAfterFirstReply;

    private final KeyState<?> state;
    private final Connections connections;
    private volatile boolean finished;
    private volatile @Nullable LeaseAttempt lease;
    private volatile Limiter.@Nullable Permit permit;
    private volatile CompletableFuture<Boolean> wakeUp = new CompletableFuture<>();

    Flight(KeyState<?> state, Object method, boolean hasConnection, Connections connections) {
        this.state = state;
        this.method = method;
        this.hasConnection = hasConnection;
        this.connections = connections;
    }

    /** Whether a load on the leader's thread could find itself in the queue of a connection pool. */
    boolean wouldQueue() {
        return !hasConnection && connections.areExhausted();
    }

    /** Whether the load that this flight depends on, here or elsewhere, may be queueing for a database connection now. */
    boolean mayBeQueueing() {
        return loadsHere ? wouldQueue() : queueingElsewhere;
    }

    void hold(LeaseAttempt granted) {
        lease = granted;
        if (finished) {
            granted.releaseWithoutWaiting();
        }
    }

    void hold(Limiter.Permit requested) {
        permit = requested;
        if (finished) {
            requested.release();
        }
    }

    @Nullable
    LeaseAttempt lease() {
        return lease;
    }

    boolean holds(Limiter.Permit requested) {
        return requested.equals(permit);
    }

    void releasePermit() {
        Limiter.Permit held = permit;
        if (held != null) {
            held.release();
        }
    }

    /** Completes at the next {@link #wakeLeader}. Call it before asking the store, so that no result is missed. */
    CompletableFuture<Boolean> nextWakeUp() {
        if (wakeUp.isDone()) {
            wakeUp = new CompletableFuture<>();
        }
        return wakeUp;
    }

    void wakeLeader() {
        wakeUp.complete(true);
    }

    /** Any thread may call it, and the first call decides. It does not block. */
    void finish(End how) {
        finished = true;
        dismissWaiters(how);
        releasePermit();
    }

    /**
     * Ends it for everyone but the leader, who keeps the permit. The lease is freed and the flight taken down first, so
     * that a waiter who wakes neither joins it again nor finds its lease in the way.
     */
    void dismissWaiters(End how) {
        LeaseAttempt held = lease;
        if (held != null) {
            held.releaseWithoutWaiting();
        }
        state.replaceFlight(this, null);
        end.complete(how);
        wakeLeader();
    }
}
