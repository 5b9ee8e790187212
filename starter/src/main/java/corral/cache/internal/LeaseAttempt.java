package corral.cache.internal;

import corral.cache.Lease;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One try at a lease, from before it is asked for until it ends. */
final class LeaseAttempt implements Lease {

    /** How long a dead holder keeps others waiting. */
    static final Duration TTL = Duration.ofMillis(450);

    private final Store store;
    private final Set<LeaseAttempt> open;
    private final Key key;
    private final String token;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile State state = State.UNKNOWN;

    /** The flight that it is renewed for. A plain lock has none. */
    private volatile @Nullable Flight flight;

    private volatile boolean justTaken = true;
    private volatile boolean leftToRunOut;

    /** Whether the store was last told, and whether it was ever told, that the load may be queueing for a connection. */
    private volatile boolean saysQueueing;

    private volatile boolean everSaidQueueing;

    /** @param open the cache's open leases, among which this one is until it ends */
    LeaseAttempt(Store store, Set<LeaseAttempt> open, Key key, String token) {
        this.store = store;
        this.open = open;
        this.key = key;
        this.token = token;
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public void close() {
        release(Duration.ZERO);
    }

    /** Renewals start now, because a slow reply could otherwise use up the lease. */
    Store.Bid bidFor(Flight leader, boolean takesOver) {
        flight = leader;
        return new Store.Bid(token, TTL, advertise(leader.wouldQueue()), takesOver);
    }

    String token() {
        return token;
    }

    void answered(State answer) {
        state = answer;
        if (answer != State.GRANTED) {
            forget();
        }
    }

    boolean isHeld() {
        return state == State.GRANTED && !ended.get();
    }

    /** Whether it has told other instances that they may take it, so that its loss is no sign of trouble. */
    boolean allowedTakeover() {
        return everSaidQueueing;
    }

    /** Called on each tick. Most loads end within one, and cost no renewal. */
    void tick() {
        renew(!justTaken);
        justTaken = false;
    }

    /** Tells the store at once if the load has begun or ceased to be at risk of queueing for a connection. */
    void update() {
        renew(false);
    }

    /** Stops renewing it, but does not free it, so that a load which is only just late can still store its result. */
    void stopRenewing() {
        leftToRunOut = true;
        open.remove(this);
    }

    /** Frees it without waiting for the store's reply. */
    void releaseWithoutWaiting() {
        if (!leftToRunOut && forget() && state == State.GRANTED) {
            store.renew(key, token, Duration.ZERO, false);
        }
    }

    /** @param failedFor how long the fleet's waiters are to be told that the load failed */
    void release(Duration failedFor) {
        try {
            if (forget() && state == State.GRANTED) {
                store.release(key, token, failedFor);
            }
        } catch (StoreException away) {
            // The lease runs out by itself, and the fence makes that safe.
        }
    }

    /** Forgets it, and returns whether it was still open. */
    boolean forget() {
        open.remove(this);
        return !ended.getAndSet(true);
    }

    private void renew(boolean evenIfUnchanged) {
        Flight leader = flight;
        if (leader != null) {
            boolean queueing = leader.wouldQueue();
            if (evenIfUnchanged || queueing != saysQueueing) {
                store.renew(key, token, TTL, advertise(queueing));
            }
        }
    }

    private boolean advertise(boolean queueing) {
        saysQueueing = queueing;
        if (queueing) {
            everSaidQueueing = true;
        }
        return queueing;
    }
}
