package corral.cache.internal;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The code that has called the cache, as the engine sees it. It supplies the loader, and says what it holds, which
 * decides whether it can safely wait for another's load.
 */
public interface Caller<V> {

    /** A caller whose thread waits for the value. */
    interface Blocking<V> extends Caller<V> {

        @Nullable
        V load(String key);

        /** Whether a worker is to run the load for a miss, so that the caller can give up at its deadline. */
        default boolean handsLoadToWorker() {
            return false;
        }
    }

    /** A caller that is given a future. */
    interface Async<V> extends Caller<V> {

        /** The future may fail only with an unchecked exception. */
        CompletableFuture<@Nullable V> startLoad(Claim<V> claim);
    }

    /** Is given the load's result. It must end the claim, now or later. */
    default void loaded(Claim<V> claim, @Nullable V value) {
        claim.complete(value, Lifetime.USUAL);
    }

    /** Who loads in this caller's place under {@code refresh: background}, or null if nobody can. */
    @Nullable
    Blocking<V> inBackground();

    /** Whether the limiter, the breaker and the deadline may fail this call. Otherwise it loads in spite of them. */
    boolean failsAtLimits();

    /** Whether a cached value is of the type that this caller needs. */
    default boolean canUse(@Nullable V value) {
        return true;
    }

    /** False if the cached value is out of date for this caller alone, because its transaction has changed the key. */
    default boolean mayUseCache() {
        return true;
    }

    /** False if it is already clear that nobody else may have what this caller loads. */
    default boolean mayShare() {
        return true;
    }

    /** When its transaction or session began, on the scheduler's clock. Null if its load will read current data. */
    default @Nullable Duration seesDataAsOf() {
        return null;
    }

    /** Whether it holds a database connection, which its own load would use. */
    default boolean holdsConnection() {
        return false;
    }

    /** Whether it may hold row locks, which another's load could be waiting for. */
    default boolean mayHoldLocks() {
        return false;
    }

    /** The load from whose method this call was made, if any. */
    default @Nullable Claim<?> enclosingLoad() {
        return Claim.running();
    }

    /** Tells one cached method from another that uses the same key. */
    default Object method() {
        return "a loader";
    }

    /** Is called before each wait for another's load. */
    default void beforeWaiting() {}
}
