package corral.cache;

import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Takes leases, and knows which ones this instance holds so that it can hand them back when it stops. */
final class Leases {

    /** How long a dead holder keeps others waiting. A live one may miss three renewals. */
    private static final Duration TTL = Duration.ofMillis(450);

    private static final Duration RENEW_EVERY = Duration.ofMillis(100);
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final Store store;
    private final Scheduler scheduler;
    private final Set<Lease> held = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    Leases(Store store, Scheduler scheduler) {
        this.store = store;
        this.scheduler = scheduler;
    }

    Lease fixed(String key, Duration ttl) {
        String token = UUID.randomUUID().toString();
        Lease lease = new Lease(store, key, token, acquire(key, token, ttl), held::remove);
        if (lease.state() == Lease.State.GRANTED) {
            held.add(lease);
        }
        // Checked after the add, so that a lease taken during close() is released by one side or the other.
        if (closed) {
            lease.close();
            throw new UnavailableException(Reason.BUSY);
        }
        return lease;
    }

    Lease renewed(String key) {
        Lease lease = fixed(key, TTL);
        if (lease.state() == Lease.State.GRANTED) {
            lease.renewWith(scheduler, RENEW_EVERY, TTL);
        }
        return lease;
    }

    /** Gives running queries a moment to land, then releases whatever is still held. */
    void close() {
        closed = true;
        Duration deadline = scheduler.now().plus(GRACE);
        while (!held.isEmpty() && scheduler.now().compareTo(deadline) < 0) {
            scheduler.sleep(RENEW_EVERY);
        }
        held.forEach(Lease::close);
    }

    private Lease.State acquire(String key, String token, Duration ttl) {
        try {
            return store.acquire(key, token, ttl);
        } catch (StoreException away) {
            return Lease.State.UNKNOWN;
        }
    }
}
