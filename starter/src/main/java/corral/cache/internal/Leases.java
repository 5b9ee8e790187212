package corral.cache.internal;

import corral.cache.Lease;
import corral.cache.Lease.State;
import corral.cache.Scheduler;
import corral.cache.internal.Store.Holder;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Takes one cache's leases for this instance, renews them, and hands them back when it stops. */
final class Leases<V> {

    static final Duration RENEW_EVERY = Duration.ofMillis(100);
    static final Duration GRACE = Duration.ofSeconds(1);

    /** Ends the token of a holder whose instance's last load of the key left nothing to share. */
    private static final String RETRY = "-retry";

    /** A lost lease adds this much to the score, and a kept one takes off 1. Three lost in a row are trouble. */
    private static final int LOST = 3;

    private final Entries<V> entries;
    private final DependencyState health;
    private final String instance = Long.toHexString(new SecureRandom().nextLong()) + "-";
    private final AtomicLong tries = new AtomicLong();
    private final Set<LeaseAttempt> open = ConcurrentHashMap.newKeySet();
    private volatile int score;

    Leases(String cache, Entries<V> entries) {
        this.entries = entries;
        this.health = new DependencyState("Redis, for cache '" + cache + "',");
    }

    /** See {@link corral.cache.Slot#lock}. */
    Lease lock(KeyState<V> state, ActiveSettings settings, Duration ttl, boolean mayQueue) {
        LeaseAttempt lock = begin(state);
        Store.Bid bid = new Store.Bid(lock.token(), ttl, mayQueue, false);
        lock.answered(stateOf(entries.ask(
                state,
                settings,
                Store.Query.of(Store.NO_ENTRY_WANTED, Store.Purpose.LOAD).with(bid))));
        return lock;
    }

    /**
     * Adds a try for the lease to the query, for when there is no entry to send. The flight holds a lease that is granted.
     *
     * @param takesOver whether to take the lease from a holder who may be queueing for a connection
     */
    Question<V> bid(KeyState<V> state, Flight flight, Store.Query query, boolean takesOver) {
        LeaseAttempt lease = begin(state);
        return new Question<>(state, query.with(lease.bidFor(flight, takesOver)), reply -> {
            lease.answered(stateOf(reply));
            if (lease.isHeld()) {
                flight.hold(lease);
            }
        });
    }

    static boolean isRetry(String token) {
        return token.endsWith(RETRY);
    }

    void renew() {
        List<Store.Held> due =
                open.stream().map(LeaseAttempt::tick).filter(Objects::nonNull).toList();
        if (!due.isEmpty()) {
            entries.store().renew(due, LeaseAttempt.TTL);
        }
    }

    /** Gives running loads a moment to land, then releases whatever is still held. */
    void drain(Duration deadline) {
        Scheduler scheduler = entries.scheduler();
        while (open.stream().anyMatch(LeaseAttempt::isHeld) && scheduler.now().compareTo(deadline) < 0) {
            scheduler.sleep(RENEW_EVERY);
        }
        LeaseAttempt.release(List.copyOf(open), Duration.ZERO);
    }

    DependencyState health() {
        return health;
    }

    /** A write has shown whether a lease was still held. */
    void count(boolean stillHeld) {
        if (stillHeld && score == 0) {
            return;
        }
        synchronized (this) {
            score = stillHeld ? Math.max(0, score - 1) : Math.min(3 * LOST, score + LOST);
            entries.counts().lostLeases.add(stillHeld ? 0 : 1);
            if (score == 3 * LOST) {
                health.degrade("losing leases", "Redis is evicting them or is slow, or this process keeps pausing");
            } else if (score == 0) {
                health.recover();
            }
        }
    }

    private LeaseAttempt begin(KeyState<V> state) {
        String token = instance + tries.incrementAndGet() + (state.lastLoadSharedNothing ? RETRY : "");
        LeaseAttempt lease = new LeaseAttempt(entries.store(), open, state.key(), token);
        open.add(lease);
        return lease;
    }

    private static State stateOf(@Nullable StoreReply<?> reply) {
        if (reply == null) {
            return State.UNKNOWN;
        }
        return reply.snapshot().holder() == Holder.US ? State.GRANTED : State.TAKEN;
    }
}
