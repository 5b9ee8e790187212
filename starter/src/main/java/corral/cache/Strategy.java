package corral.cache;

import java.time.Duration;

/**
 * Decides what one request does. It keeps no state and touches no thread, clock, store or meter: the {@link Slot}
 * does all that. Every class of this type in {@code corral.cache.strategy}, and every bean of it, is on offer.
 */
public interface Strategy {

    /** The value of the {@code strategy} setting that selects it, in lower case with hyphens. */
    String name();

    /** Answers a request, or throws {@link UnavailableException}. */
    Lookup get(Slot slot);

    /** How stale a value this strategy will serve. It sets how long Redis keeps an entry. */
    default Staleness staleness(CacheProperties properties) {
        return Staleness.NONE;
    }

    /** The age up to which a near copy is a plain hit, so that the cache can serve it without calling {@link #get}. */
    default Duration plainHitFor(Entry entry, CacheProperties properties) {
        return Duration.ZERO;
    }

    /** Whether {@link #onTimer} is to be called. */
    default boolean usesTimer() {
        return false;
    }

    /** Called four times a second for each key that is pinned or was read recently. It must not block. */
    default void onTimer(Slot slot) {}
}
