package corral.cache.strategy;

import corral.cache.CacheProperties;
import corral.cache.Decision;
import corral.cache.Entry;
import corral.cache.KeyView;
import corral.cache.Lookup;
import corral.cache.Outcome;
import corral.cache.Slot;
import corral.cache.Staleness;
import corral.cache.Strategy;
import corral.cache.Trigger;
import java.time.Duration;
import java.util.Optional;

/**
 * The default, made of the other strategies' parts. A near copy answers, XFetch decides when to refresh,
 * single-flight and a lease decide who, and a stale value covers any gap.
 *
 * <p>Cost: at most 1.3 loads per TTL for the fleet, and each instance's memory for its copies.
 *
 * <p>Failure: a cold key still waits for one load. Without Redis, each instance loads for itself, and keeps a
 * value only for {@code ttl-without-redis}.
 */
public final class LayeredStrategy implements Strategy {

    /*
     * The concurrency argument.
     *
     * One load. An instance runs one flight per key, and that flight starts to load once it has the fleet's lease.
     * One script looks for a newer entry and takes the lease, and another stores the result and frees the lease, so
     * the next holder always finds the value. Under fail-fast, a holder that meets an outage leaves "failed" in place of
     * its lease, so the other instances' waiters fail with it.
     *
     * No stall. The lease is short and renewed, so it outlives a dead holder, or a load's deadline, by less than half
     * a second. Only Redis saying "taken" makes a flight wait; a refusal or silence lets it load alone. Every wait
     * ends at the request's deadline, and a request that has something to serve never waits for another.
     *
     * No deadlock. A request that holds a database connection does not wait for a load that may be queueing for one. It takes
     * the flight over, and the lease too, which says whether its holder may be queueing.
     *
     * No old write. The lease only saves work; safety comes from the fence. In one script, Redis checks that the result
     * is stamped after the key's fence, which an invalidation moves, and after the entry that it replaces, and stores it.
     *
     * No old read. An entry is stamped with a Redis time from before its load, and an invalidation with the Redis
     * time when it was recorded. A request takes only an entry that is stamped after every invalidation that its
     * instance knew of when it arrived. By then the instance knows of every one that has returned: see
     * Membership.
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
        return slot.loadOnce(LayeredStrategy::decide);
    }

    /** Whether the entry can be served at once, and whether it is due for a refresh. */
    public static Optional<Decision> decide(KeyView key, Entry entry) {
        if (key.isFresh(entry)) {
            return Optional.of(new Decision(Outcome.HIT, isDue(key, entry) ? Trigger.EARLY : null));
        }
        if (key.isWithin(entry, key.properties().staleWhileRevalidate())) {
            return Optional.of(new Decision(Outcome.STALE, Trigger.STALE));
        }
        if (key.isFailing() && key.isWithin(entry, key.properties().staleIfError())) {
            return Optional.of(new Decision(Outcome.STALE_ON_ERROR, Trigger.STALE));
        }
        return Optional.empty();
    }

    @Override
    public Staleness staleness(CacheProperties properties) {
        return new Staleness(properties.staleWhileRevalidate(), properties.staleIfError());
    }

    @Override
    public Duration plainHitFor(Entry entry, CacheProperties properties) {
        return earliestRefresh(entry, properties);
    }

    private static boolean isDue(KeyView key, Entry entry) {
        Duration age = entry.freshFor().minus(key.remaining(entry));
        return age.compareTo(earliestRefresh(entry, key.properties())) >= 0
                && (mustLandInTime(entry, key.properties()) || XFetchStrategy.volunteers(key, entry));
    }

    /** Where no stale value may cover a refresh, the refresh may start one load earlier, so as to land in time. */
    private static Duration earliestRefresh(Entry entry, CacheProperties properties) {
        Duration life = mustLandInTime(entry, properties) ? entry.freshFor().minus(entry.cost()) : entry.freshFor();
        return Duration.ofNanos((long) (life.toNanos() * (1 - EARLY_SHARE)));
    }

    private static boolean mustLandInTime(Entry entry, CacheProperties properties) {
        return entry.hasOwnTtl() || properties.staleWhileRevalidate().isZero();
    }
}
