package corral.cache.strategy;

import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Strategy;
import corral.cache.Trigger;

/**
 * Plain cache-aside: whoever misses runs the query.
 *
 * <p>Cost: request rate times query time, in queries, on every expiry.
 *
 * <p>Failure: that herd slows the database, which keeps the key missing for longer, which grows the herd.
 */
class TtlStrategy implements Strategy {

    @Override
    public String name() {
        return "ttl";
    }

    @Override
    public Lookup get(Slot slot) {
        return slot.readFresh().map(Lookup::hit).orElseGet(() -> slot.recompute(Trigger.MISS));
    }
}
