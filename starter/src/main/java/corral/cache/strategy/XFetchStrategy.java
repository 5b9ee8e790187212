package corral.cache.strategy;

import corral.cache.Entry;
import corral.cache.KeyView;
import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Strategy;
import corral.cache.Trigger;
import java.util.Optional;

/**
 * Probabilistic early refresh (Vattani, Chierichetti and Lowenstein, 2015). Each hit may volunteer to refresh
 * in the background: the nearer the expiry and the dearer the query, the likelier.
 *
 * <p>Cost: about e^(1/beta) queries per cycle, because more volunteer while the first is still running. The
 * busier the key, the sooner someone volunteers, so the cycles get shorter too.
 *
 * <p>Failure: a cold key has no hits to volunteer, and stampedes as under {@code ttl}.
 */
class XFetchStrategy implements Strategy {

    @Override
    public String name() {
        return "xfetch";
    }

    @Override
    public Lookup get(Slot slot) {
        Optional<Entry> entry = slot.readFresh();
        if (entry.isEmpty()) {
            return slot.recompute(Trigger.MISS);
        }
        if (volunteers(slot, entry.get())) {
            slot.inBackground(() -> slot.recompute(Trigger.EARLY));
        }
        return Lookup.hit(entry.get());
    }

    /** The XFetch rule: act as if it were later, by an exponential draw whose mean is the cost times beta. */
    static boolean volunteers(KeyView key, Entry entry) {
        double headStart = entry.cost().toNanos() * key.properties().beta() * -Math.log(1 - key.random());
        return headStart >= key.remaining(entry).toNanos();
    }
}
