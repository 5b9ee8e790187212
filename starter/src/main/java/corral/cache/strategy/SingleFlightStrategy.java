package corral.cache.strategy;

import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Strategy;
import corral.cache.Trigger;

/**
 * The first miss in each process runs the query, and later misses share its result.
 *
 * <p>Cost: one query per instance per expiry.
 *
 * <p>Failure: everyone who misses still waits for a query, and the load grows with the fleet.
 */
class SingleFlightStrategy implements Strategy {

    @Override
    public String name() {
        return "single-flight";
    }

    @Override
    public Lookup get(Slot slot) {
        return slot.readFresh().map(Lookup::hit).orElseGet(() -> slot.share(() -> load(slot)));
    }

    private static Lookup load(Slot slot) {
        // Look again: the previous flight may have landed between our miss and our turn.
        return slot.readFresh().map(Lookup::collapsed).orElseGet(() -> slot.recompute(Trigger.MISS));
    }
}
