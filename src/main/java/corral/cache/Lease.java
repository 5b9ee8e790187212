package corral.cache;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One try at a key's fleet-wide lock. Closing it frees the lock if, and only if, its token still holds it. */
public final class Lease implements AutoCloseable {

    public enum State {
        GRANTED,
        /** Another holder has it. */
        TAKEN,
        /** The last holder's query has only just failed. */
        FAILED,
        /** The store refused or did not answer. That is no evidence of another holder. */
        UNKNOWN
    }

    private final Store store;
    private final String key;
    private final String token;
    private final State state;
    private final Consumer<Lease> onEnd;
    private final AtomicBoolean held;
    private volatile Scheduler.Timer renewal = () -> {};

    Lease(Store store, String key, String token, State state, Consumer<Lease> onEnd) {
        this.store = store;
        this.key = key;
        this.token = token;
        this.state = state;
        this.onEnd = onEnd;
        this.held = new AtomicBoolean(state == State.GRANTED);
    }

    public State state() {
        return state;
    }

    /** True also when the store is away: waiting for a holder who may not exist would stop every refresh. */
    public boolean allowsQuery() {
        return state == State.GRANTED || state == State.UNKNOWN;
    }

    @Override
    public void close() {
        end(() -> store.release(key, token));
    }

    String token() {
        return token;
    }

    /** Keeps a short lease alive for as long as its holder is. */
    void renewWith(Scheduler scheduler, Duration every, Duration ttl) {
        renewal = scheduler.every(every, () -> tolerate(() -> store.renew(key, token, ttl)));
    }

    /** Tells the fleet's waiters that the query failed, so that they do not each try it in turn. */
    void fail() {
        end(() -> store.releaseAsFailed(key, token, Backoff.FIRST));
    }

    private void end(Runnable release) {
        renewal.cancel();
        if (held.getAndSet(false)) {
            tolerate(release);
            onEnd.accept(this);
        }
    }

    private static void tolerate(Runnable command) {
        try {
            command.run();
        } catch (StoreException away) {
            // The lease runs out by itself, and the fence makes that safe.
        }
    }
}
