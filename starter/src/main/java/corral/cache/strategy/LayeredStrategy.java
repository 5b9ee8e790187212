package corral.cache.strategy;

import corral.cache.CacheProperties;
import corral.cache.Entry;
import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Slot;
import corral.cache.Staleness;
import corral.cache.Strategy;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.Optional;

/**
 * The default, made of the other strategies' parts. A near copy answers, XFetch decides when to refresh,
 * single-flight and a lease decide who, and a stale value covers any gap.
 *
 * <p>Cost: at most 1.3 loads per TTL for the fleet, and each instance's memory for its copies.
 *
 * <p>Failure: a cold key still waits for one load. Without Redis, each instance refreshes for itself and hears of no
 * invalidation.
 */
class LayeredStrategy implements Strategy {

    /*
     * The concurrency argument.
     *
     * One load. An instance runs one flight per key, and that flight loads only while it holds the fleet's lease.
     * One script looks for a newer entry and takes the lease, and another stores the result and frees the lease, so
     * the next holder always finds the value. A failed holder leaves a mark in place of its lease, so its waiters
     * fail with it.
     *
     * No stall. The lease is short and renewed, so it outlives a dead holder, or a load's deadline, by less than half
     * a second. Only Redis saying "taken" makes a flight wait; a refusal or silence lets it load alone. Every wait
     * ends at the request's deadline, and a request that has something to serve never waits for another.
     *
     * No old write. The lease only saves work; safety comes from the fence. Redis checks the token and stores the
     * entry in one script, so a holder that lost its lease stores nothing.
     *
     * No old read. An entry is stamped with a Redis time from before its load, and an invalidation with the Redis
     * time when it was recorded. A request takes only an entry that is stamped after every invalidation that its
     * instance knew of when it arrived. An instance learns of one from a message, from any read, or at the latest
     * from the log of changes, which it reads every second.
     *
     * No herd after a write. An invalidation leaves the lease alone. The load under way serves the requests that
     * came before the invalidation, and the next load serves all that came since.
     *
     * No shared clock. An age is a difference of two Redis times plus a difference of two readings of one monotonic
     * clock. Delay can only add to it.
     */

    /**
     * On a busy key plain XFetch volunteers ever earlier. Confined to this last share of a value's life, even the
     * shortest default TTL gives 1 / (0.9 * 0.86) = 1.29 loads per TTL.
     */
    private static final double EARLY_SHARE = 0.14;

    @Override
    public String name() {
        return "layered";
    }

    @Override
    public Lookup get(Slot slot) {
        Optional<Lookup> served = slot.near().flatMap(entry -> serve(slot, entry));
        try {
            while (served.isEmpty()) {
                Lookup next = slot.share(() -> slot.recomputeOnce(Trigger.MISS, found -> true));
                served = next.outcome() == Outcome.HIT ? serve(slot, next.entry()) : Optional.of(next);
            }
            return served.get();
        } catch (UnavailableException e) {
            return slot.near()
                    .filter(entry -> slot.isWithin(entry, slot.properties().staleIfError()))
                    .map(Lookup::staleOnError)
                    .orElseThrow(() -> e);
        }
    }

    @Override
    public Staleness staleness(CacheProperties properties) {
        return new Staleness(properties.staleWhileRevalidate(), properties.staleIfError());
    }

    /** Where no stale value may cover a refresh, the refresh may start one load earlier, so as to land in time. */
    @Override
    public Duration plainHitFor(Entry entry, CacheProperties properties) {
        Duration life = mustLandInTime(properties) ? entry.freshFor().minus(entry.cost()) : entry.freshFor();
        return Duration.ofNanos((long) (life.toNanos() * (1 - EARLY_SHARE)));
    }

    /** Answers at once if the entry allows it. */
    private Optional<Lookup> serve(Slot slot, Entry entry) {
        if (slot.isFresh(entry)) {
            if (isDue(slot, entry)) {
                refresh(slot, Trigger.EARLY);
            }
            return Optional.of(Lookup.hit(entry));
        }
        if (slot.isWithin(entry, slot.properties().staleWhileRevalidate())) {
            refresh(slot, Trigger.STALE);
            return Optional.of(Lookup.stale(entry));
        }
        if (slot.isFailing() && slot.isWithin(entry, slot.properties().staleIfError())) {
            refresh(slot, Trigger.STALE);
            return Optional.of(Lookup.staleOnError(entry));
        }
        return Optional.empty();
    }

    private boolean isDue(Slot slot, Entry entry) {
        return isLateInLife(slot, entry)
                && (mustLandInTime(slot.properties()) || XFetchStrategy.volunteers(slot, entry));
    }

    private boolean isLateInLife(Slot slot, Entry entry) {
        Duration age = entry.freshFor().minus(slot.remaining(entry));
        return age.compareTo(plainHitFor(entry, slot.properties())) >= 0;
    }

    private void refresh(Slot slot, Trigger trigger) {
        slot.shareInBackground(() -> slot.recomputeOnce(trigger, found -> !isLateInLife(slot, found)));
    }

    private static boolean mustLandInTime(CacheProperties properties) {
        return properties.staleWhileRevalidate().isZero();
    }
}
