package corral.cache.strategy;

import corral.cache.CacheProperties;
import corral.cache.Entry;
import corral.cache.Lease;
import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Staleness;
import corral.cache.Strategy;
import corral.cache.Trigger;
import corral.cache.UnavailableException;
import java.time.Duration;
import java.util.Optional;
import org.springframework.stereotype.Component;

/**
 * The default, made of the other strategies' parts. A near copy answers, XFetch decides when to refresh,
 * single-flight and a lease decide who, and a stale value covers any gap.
 *
 * <p>Cost: at most 1.3 queries per TTL for the fleet, and each instance's memory for its copies.
 *
 * <p>Failure: a cold key still waits for one query. Without Redis, each instance refreshes for itself and hears
 * of no invalidation.
 */
@Component
class LayeredStrategy implements Strategy {

    /*
     * The concurrency argument.
     *
     * One query. An instance runs one flight per key, and that flight queries only while it holds the fleet's
     * lease and after it has looked again. A holder writes before it releases, so the next holder's look finds
     * the value. A failed holder leaves a mark in place of its lease, so its waiters fail with it.
     *
     * No stall. The lease is short and renewed, so it outlives a dead holder by less than half a second. Only
     * Redis saying "taken" makes a flight wait; a refusal or silence lets it query alone. Every wait ends at
     * the request's deadline, and a request that has something to serve never waits.
     *
     * No old write. The lease only saves work; safety comes from the fence. Redis checks the token and stores
     * the entry in one script, so a holder that lost its lease, to a pause or to an invalidation, stores nothing.
     *
     * No old read. An entry is stamped with a Redis time from before its query, and an invalidation with the
     * Redis time when it was recorded. An instance that learns of one drops its copy, detaches its flight so
     * that no new request joins it, and refuses every entry stamped earlier, all under the key's monitor. It
     * learns from a message, from any read, or at the latest from the sweep.
     *
     * No shared clock. An age is a difference of two Redis times plus a difference of two readings of one
     * monotonic clock. Delay can only add to it.
     */

    /**
     * On a busy key plain XFetch volunteers ever earlier. Confined to this last share of a value's life, even
     * the shortest default TTL gives 1 / (0.9 * 0.86) = 1.29 queries per TTL.
     */
    private static final double EARLY_SHARE = 0.14;

    /** How often a waiting flight checks whether the holder has died. A result wakes it sooner. */
    private static final Duration POLL = Duration.ofMillis(50);

    @Override
    public String name() {
        return "layered";
    }

    @Override
    public Lookup get(Slot slot) {
        return slot.near()
                .flatMap(entry -> serve(slot, entry))
                .or(() -> slot.read().flatMap(entry -> serve(slot, entry)))
                .orElseGet(() -> await(slot));
    }

    @Override
    public Staleness staleness(CacheProperties properties) {
        return new Staleness(properties.staleWhileRevalidate(), properties.staleIfError());
    }

    /** Answers at once if the entry allows it. */
    private static Optional<Lookup> serve(Slot slot, Entry entry) {
        if (slot.isFresh(entry)) {
            if (isNearExpiry(slot, entry) && XFetchStrategy.volunteers(slot, entry)) {
                refreshBehind(slot, Trigger.EARLY);
            }
            return Optional.of(Lookup.hit(entry));
        }
        if (slot.isWithin(entry, slot.properties().staleWhileRevalidate())) {
            refreshBehind(slot, Trigger.STALE);
            return Optional.of(Lookup.stale(entry));
        }
        if (slot.backoff().isFailing() && slot.isWithin(entry, slot.properties().staleIfError())) {
            refreshBehind(slot, Trigger.STALE);
            return Optional.of(Lookup.staleOnError(entry));
        }
        return Optional.empty();
    }

    private static Lookup await(Slot slot) {
        try {
            return slot.share(() -> slot.backoff().attempt(() -> refresh(slot, Trigger.MISS)));
        } catch (UnavailableException e) {
            return slot.near()
                    .filter(entry -> slot.isWithin(entry, slot.properties().staleIfError()))
                    .map(Lookup::staleOnError)
                    .orElseThrow(() -> e);
        }
    }

    private static void refreshBehind(Slot slot, Trigger trigger) {
        if (!slot.backoff().isPausing()) {
            slot.shareInBackground(() -> slot.backoff().attempt(() -> refresh(slot, trigger)));
        }
    }

    private static Lookup refresh(Slot slot, Trigger trigger) {
        while (true) {
            try (Lease lease = slot.lease()) {
                slot.read(); // Look again. Whatever the fleet has is now in the near cache.
                Optional<Entry> landed = slot.near()
                        .filter(entry -> trigger == Trigger.EARLY ? !isNearExpiry(slot, entry) : slot.isFresh(entry));
                if (landed.isPresent()) {
                    return Lookup.collapsed(landed.get());
                }
                if (lease.allowsQuery()) {
                    return slot.recompute(trigger, lease);
                }
                if (lease.state() == Lease.State.FAILED) {
                    throw new UnavailableException(UnavailableException.Reason.FAILED_ELSEWHERE);
                }
            }
            slot.awaitNews(POLL);
        }
    }

    private static boolean isNearExpiry(Slot slot, Entry entry) {
        return slot.remaining(entry).toNanos() < EARLY_SHARE * entry.freshFor().toNanos();
    }
}
