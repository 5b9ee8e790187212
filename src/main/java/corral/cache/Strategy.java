package corral.cache;

/**
 * Decides what one request does. It keeps no state and touches no thread, clock, store or meter: the
 * {@link Slot} does all that. Any bean of this type is on offer under its name.
 */
public interface Strategy {

    /** The value of {@code pricing.cache.strategy} that selects it, in lower case with hyphens. */
    String name();

    /** Answers a request, or throws {@link UnavailableException}. */
    Lookup get(Slot slot);

    /** How stale a value this strategy will serve. It sets how long the store keeps an entry. */
    default Staleness staleness(CacheProperties properties) {
        return Staleness.NONE;
    }

    /** Called four times a second for each key that is configured or was read recently. It must not block. */
    default void onTimer(Slot slot) {}
}
