package corral.cache.internal;

import corral.cache.Lookup;
import corral.cache.UnavailableException;
import java.util.concurrent.CompletableFuture;

/** One request's attempt to get a key's next entry. Other requests on this instance wait for it and share its end. */
final class Flight {

    sealed interface End {}

    record Landed(Lookup lookup) implements End {}

    record Failed(UnavailableException failure) implements End {}

    /** The leader ran out of time, or its load hangs. One of the waiters leads the next flight. */
    record Abandoned() implements End {}

    /** The result or the exception was for the leader alone. Each waiter runs its own loader. */
    record Unshared() implements End {}

    final CompletableFuture<End> end = new CompletableFuture<>();

    /** The key's floor after the first look at the store, which may know of an invalidation that we had not heard. */
    private volatile long floor = -1;

    void looked(long floorNow) {
        if (!hasLooked()) {
            floor = floorNow;
        }
    }

    boolean hasLooked() {
        return floor >= 0;
    }

    long floor() {
        return floor;
    }

    /** The flight is taken down before it ends, so that a request which has seen its end cannot join it again. */
    void finish(KeyState<?> state, End how) {
        state.leave(this);
        end.complete(how);
    }
}
