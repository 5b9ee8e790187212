package corral.cache.strategy;

import corral.cache.Entry;
import corral.cache.Lease;
import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Strategy;
import corral.cache.Trigger;
import java.time.Duration;
import java.util.Optional;

/**
 * The obvious fix: whoever wins {@code SET NX} runs the query, and the rest poll for its result.
 *
 * <p>Cost: one query per expiry for the whole fleet.
 *
 * <p>Failure: it cures the load and not the latency, because everyone who misses still waits for that query.
 * If the holder dies, they wait for its lock to run out as well.
 */
class LockStrategy implements Strategy {

    static final Duration LOCK_TTL = Duration.ofSeconds(3);
    private static final Duration POLL = Duration.ofMillis(10);

    @Override
    public String name() {
        return "lock";
    }

    @Override
    public Lookup get(Slot slot) {
        return slot.readFresh().map(Lookup::hit).orElseGet(() -> loadOrWait(slot));
    }

    static Lookup loadOrWait(Slot slot) {
        while (true) {
            try (Lease lock = slot.lock(LOCK_TTL)) {
                // Winners look too: the last holder may have finished between our miss and our lock.
                Optional<Entry> landed = slot.readFresh();
                if (landed.isPresent()) {
                    return Lookup.collapsed(landed.get());
                }
                if (lock.allowsQuery()) {
                    return slot.recompute(Trigger.MISS);
                }
            }
            slot.sleep(POLL); // Gives up at the request's deadline.
        }
    }
}
