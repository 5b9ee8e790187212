package corral.cache.internal;

import corral.cache.Entry;
import corral.cache.Lease;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One try at a lease, from before it is asked for until it ends. */
final class HeldLease implements Lease {

    private final Leases<?> leases;
    private final String key;
    private final String token;
    private final AtomicBoolean open = new AtomicBoolean(true);

    private volatile State state = State.UNKNOWN;
    private volatile @Nullable Entry found;
    private volatile boolean answered;
    private volatile boolean handedOver;

    // Only a lease that is renewed has these.
    private volatile @Nullable Duration deadline;
    private volatile Runnable onDeadline = () -> {};
    private volatile boolean justTaken = true;

    HeldLease(Leases<?> leases, String key, String token) {
        this.leases = leases;
        this.key = key;
        this.token = token;
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public Optional<Entry> found() {
        return Optional.ofNullable(found);
    }

    @Override
    public void close() {
        if (!handedOver) {
            release(Duration.ZERO);
        }
    }

    String key() {
        return key;
    }

    String token() {
        return token;
    }

    boolean isHeld() {
        return state == State.GRANTED && open.get();
    }

    HeldLease answered(State answer, @Nullable Entry entry) {
        found = entry;
        state = answer;
        answered = true;
        if (!allowsQuery()) {
            end();
        }
        return this;
    }

    void renewUntil(Duration time, Runnable whenPassed) {
        onDeadline = whenPassed;
        deadline = time;
    }

    /** The load has left the limiter, and its time starts now. */
    void extendTo(Duration time) {
        if (deadline != null) {
            deadline = time;
        }
    }

    /** From now on the load ends the lease, because it may outlast the request that started it. */
    void handOver() {
        handedOver = true;
    }

    /** Called on each tick. Returns whether the lease is to be renewed, and gives it up once its deadline passes. */
    boolean isDue(Duration now) {
        Duration until = deadline;
        if (until == null) {
            return false;
        }
        if (now.compareTo(until) > 0) {
            // It is left to run out, so a load that is only just late can still store its result or its failure.
            deadline = null;
            leases.forget(this);
            onDeadline.run();
            return false;
        }
        // Most loads end within one tick, and cost no renewal.
        boolean due = !justTaken && (!answered || state == State.GRANTED);
        justTaken = false;
        return due;
    }

    void endedByWrite(boolean stillHeld) {
        end();
        leases.count(stillHeld);
    }

    /** @param failedFor how long the fleet's waiters are to be told that the load failed */
    void release(Duration failedFor) {
        if (end() && state == State.GRANTED) {
            leases.release(this, failedFor);
        }
    }

    private boolean end() {
        leases.forget(this);
        return open.getAndSet(false);
    }
}
