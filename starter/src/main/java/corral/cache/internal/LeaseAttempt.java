package corral.cache.internal;

import corral.cache.Lease;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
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
        release(List.of(this), Duration.ZERO);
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

    /** Called on each tick. Returns what is to be renewed, if anything. Most loads end within one, and cost no renewal. */
    Store.@Nullable Held tick() {
        Store.Held due = toRenew(!justTaken);
        justTaken = false;
        return due;
    }

    /** Tells the store at once if the load has begun or ceased to be at risk of queueing for a connection. */
    void update() {
        Store.Held changed = toRenew(false);
        if (changed != null) {
            store.renew(List.of(changed), TTL);
        }
    }

    /** Stops renewing it, but does not free it, so that a load which is only just late can still store its result. */
    void stopRenewing() {
        leftToRunOut = true;
        open.remove(this);
    }

    /** Frees it without waiting for the store's reply. */
    void releaseWithoutWaiting() {
        if (!leftToRunOut && forget() && state == State.GRANTED) {
            store.renew(List.of(new Store.Held(key, token, false)), Duration.ZERO);
        }
    }

    /**
     * Frees leases of one cache. If the store is away they run out by themselves, and the fence makes that safe.
     *
     * @param failedFor how long the fleet's waiters are to be told that the load failed
     */
    static void release(List<LeaseAttempt> leases, Duration failedFor) {
        List<Store.Held> held = new ArrayList<>();
        for (LeaseAttempt lease : leases) {
            if (lease.forget() && lease.state == State.GRANTED) {
                held.add(new Store.Held(lease.key, lease.token, false));
            }
        }
        if (!held.isEmpty()) {
            leases.get(0).store.release(held, failedFor);
        }
    }

    /** Forgets it, and returns whether it was still open. */
    boolean forget() {
        open.remove(this);
        return !ended.getAndSet(true);
    }

    private Store.@Nullable Held toRenew(boolean evenIfUnchanged) {
        Flight leader = flight;
        boolean queueing = leader != null && leader.wouldQueue();
        return leader != null && (evenIfUnchanged || queueing != saysQueueing)
                ? new Store.Held(key, token, advertise(queueing))
                : null;
    }

    private boolean advertise(boolean queueing) {
        saysQueueing = queueing;
        if (queueing) {
            everSaidQueueing = true;
        }
        return queueing;
    }
}
