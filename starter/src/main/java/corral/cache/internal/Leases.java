package corral.cache.internal;

import corral.cache.Lease;
import corral.cache.Lease.State;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import corral.cache.internal.Store.Holder;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Takes one cache's leases for this instance, renews them, and hands them back when it stops. */
final class Leases<V> {

    /** How long a dead holder keeps others waiting. */
    private static final Duration TTL = Duration.ofMillis(450);

    static final Duration RENEW_EVERY = Duration.ofMillis(100);
    private static final Duration GRACE = Duration.ofSeconds(1);

    /** A lost lease adds this much to the score, and a kept one takes off 1. Three lost in a row are trouble. */
    private static final int LOST = 3;

    private final Entries<V> entries;
    private final Store store;
    private final Scheduler scheduler;
    private final Counts counts;
    private final Condition condition;
    private final String instance = Long.toHexString(new SecureRandom().nextLong()) + "-";
    private final AtomicLong tries = new AtomicLong();
    private final Set<HeldLease> open = ConcurrentHashMap.newKeySet();
    private volatile int score;

    Leases(String cache, Entries<V> entries) {
        this.entries = entries;
        this.store = entries.store();
        this.scheduler = entries.scheduler();
        this.counts = entries.counts();
        this.condition = new Condition("Redis, for cache '" + cache + "',");
    }

    /** See {@link corral.cache.Slot#lock}. */
    Lease lock(KeyState<V> state, Settings settings, Duration ttl) {
        HeldLease lock = begin(state);
        try {
            Holder holder = entries.look(
                            state,
                            settings,
                            () -> store.readOrLease(state.key, Store.ANY_STAMP, false, lock.token(), ttl))
                    .snapshot()
                    .holder();
            return lock.answered(holder == Holder.US ? State.GRANTED : State.TAKEN, null);
        } catch (StoreException away) {
            return lock.answered(State.UNKNOWN, null);
        }
    }

    /**
     * See {@link corral.cache.Slot#lease}.
     *
     * @param seenStamp of the near copy that the request last saw
     * @param flight the one that the request leads, which is abandoned if its load outlasts the deadline
     */
    Lease lease(KeyState<V> state, Settings settings, long seenStamp, @Nullable Flight flight) {
        // Read in this order, because an entry is kept before its stamp is known.
        long knownStamp = state.knownStamp;
        Copy<V> near = state.copy();
        HeldLease lease = begin(state);
        if (near != null && near.stamp() != seenStamp) {
            return lease.answered(State.NOT_NEEDED, near);
        }
        // Renewals start now, because a slow reply could otherwise use up the lease.
        lease.renewUntil(scheduler.now().plus(settings.properties().waitLimit()), () -> {
            if (flight != null) {
                flight.finish(state, new Flight.Abandoned());
            }
        });
        boolean hasWaited = flight != null && flight.hasLooked();
        Entries.Look<V> look;
        try {
            look = entries.look(
                    state, settings, () -> store.readOrLease(state.key, knownStamp, hasWaited, lease.token(), TTL));
        } catch (StoreException away) {
            return lease.answered(State.UNKNOWN, null);
        }
        if (flight != null) {
            flight.looked(state.floor());
        }
        return switch (look.snapshot().holder()) {
            case US -> lease.answered(State.GRANTED, null);
            case ANOTHER -> lease.answered(State.TAKEN, null);
            case NOBODY -> {
                if (look.copy() != null) {
                    yield lease.answered(State.NOT_NEEDED, look.copy());
                }
                // The entry is unreadable. Its stamp is known now, so the next try passes over it without a wait.
                state.announceResult();
                yield lease.answered(State.TAKEN, null);
            }
            case FAILED -> {
                lease.answered(State.TAKEN, null);
                UnavailableException failure = new UnavailableException(Reason.FAILED_ELSEWHERE);
                if (state.backoffAt(scheduler.now()) == null) {
                    state.backoff = Backoff.after(failure, state.backoff, scheduler.now());
                }
                throw failure;
            }
        };
    }

    void renew() {
        Duration now = scheduler.now();
        for (HeldLease lease : open) {
            if (lease.isDue(now)) {
                store.renew(lease.key(), lease.token(), TTL);
            }
        }
    }

    /** Gives running loads a moment to land, then releases whatever is still held. */
    void drain() {
        Duration deadline = scheduler.now().plus(GRACE);
        while (open.stream().anyMatch(HeldLease::isHeld) && scheduler.now().compareTo(deadline) < 0) {
            scheduler.sleep(RENEW_EVERY);
        }
        open.forEach(lease -> lease.release(Duration.ZERO));
    }

    Condition condition() {
        return condition;
    }

    void forget(HeldLease lease) {
        open.remove(lease);
    }

    void release(HeldLease lease, Duration failedFor) {
        try {
            store.release(lease.key(), lease.token(), failedFor);
        } catch (StoreException away) {
            // The lease runs out by itself, and the fence makes that safe.
        }
    }

    void count(boolean kept) {
        if (kept && score == 0) {
            return;
        }
        synchronized (this) {
            score = kept ? Math.max(0, score - 1) : Math.min(3 * LOST, score + LOST);
            counts.lostLeases.add(kept ? 0 : 1);
            if (score == 3 * LOST) {
                condition.degrade("losing leases", "Redis is evicting them or is slow, or this process keeps pausing");
            } else if (score == 0) {
                condition.recover();
            }
        }
    }

    private HeldLease begin(KeyState<V> state) {
        HeldLease lease = new HeldLease(this, state.key, instance + tries.incrementAndGet());
        open.add(lease);
        return lease;
    }
}
