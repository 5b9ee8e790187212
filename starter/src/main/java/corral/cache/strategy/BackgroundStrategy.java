package corral.cache.strategy;

import corral.cache.Entry;
import corral.cache.Lease;
import corral.cache.Lookup;
import corral.cache.Slot;
import corral.cache.Strategy;
import corral.cache.Trigger;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A timer refreshes the pinned and the recently read keys before they expire, so requests only read.
 *
 * <p>Cost: a query per cycle for every such key, whether or not anyone reads that value.
 *
 * <p>Failure: the first readers of any other key wait as under {@code lock}, and so does everyone once the
 * timer falls behind.
 */
class BackgroundStrategy implements Strategy {

    private static final Duration TWO_TICKS = Duration.ofMillis(500);

    @Override
    public String name() {
        return "background";
    }

    @Override
    public Lookup get(Slot slot) {
        return slot.readFresh().map(Lookup::hit).orElseGet(() -> LockStrategy.loadOrWait(slot));
    }

    @Override
    public boolean usesTimer() {
        return true;
    }

    @Override
    public void onTimer(Slot slot) {
        if (isDue(slot, slot.near())) {
            slot.inBackground(() -> refresh(slot));
        }
    }

    private static void refresh(Slot slot) {
        try (Lease lock = slot.lock(LockStrategy.LOCK_TTL)) {
            // With Redis away there is nowhere to put a result, so only a real grant will do.
            if (lock.state() == Lease.State.GRANTED && isDue(slot, slot.read())) {
                slot.recompute(Trigger.TIMER);
            }
        }
    }

    private static boolean isDue(Slot slot, Optional<Entry> entry) {
        return entry.map(found -> slot.remaining(found).compareTo(lead(found)) < 0)
                .orElse(true);
    }

    /** Time enough for a query twice as slow as the last, but at most half of the value's life. */
    private static Duration lead(Entry entry) {
        return Collections.min(List.of(
                entry.cost().multipliedBy(2).plus(TWO_TICKS), entry.freshFor().dividedBy(2)));
    }
}
