package corral.cache.strategy;

import corral.cache.CacheProperties;
import corral.cache.Entry;
import corral.cache.Lease;
import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Staleness;
import corral.cache.Strategy;
import corral.cache.Trigger;
import java.time.Duration;
import java.util.Optional;

/**
 * An expired value is still served, while one lock holder refreshes it in the background.
 *
 * <p>Cost: one query per expiry, and answers that are a little past their TTL.
 *
 * <p>Failure: on a cold key, or past the window, it is just {@code lock}. While the database fails, each
 * request tries again.
 */
class StaleWhileRevalidateStrategy implements Strategy {

    @Override
    public String name() {
        return "stale-while-revalidate";
    }

    @Override
    public Lookup get(Slot slot) {
        Optional<Entry> entry = slot.read();
        if (entry.isPresent() && slot.isFresh(entry.get())) {
            return Lookup.hit(entry.get());
        }
        if (entry.isPresent() && slot.isWithin(entry.get(), slot.properties().staleWhileRevalidate())) {
            slot.inBackground(() -> revalidate(slot));
            return Lookup.stale(entry.get());
        }
        return LockStrategy.loadOrWait(slot);
    }

    @Override
    public Staleness staleness(CacheProperties properties) {
        return new Staleness(properties.staleWhileRevalidate(), Duration.ZERO);
    }

    private static void revalidate(Slot slot) {
        try (Lease lock = slot.lock(LockStrategy.LOCK_TTL)) {
            if (lock.allowsQuery() && slot.readFresh().isEmpty()) {
                slot.recompute(Trigger.STALE);
            }
        }
    }
}
