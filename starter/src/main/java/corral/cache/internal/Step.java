package corral.cache.internal;

import corral.cache.Lookup;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** What a {@link Read} or a {@link BatchRead} needs its caller to do next. */
sealed interface Step<V> {

    /** Answer with this entry. */
    record Serve<V>(Lookup lookup) implements Step<V> {}

    /** Every key of a batch has its answer. */
    record Done<V>() implements Step<V> {}

    /** Put this to the store, and then ask again. Only a read in a batch leaves that to its caller. */
    record Ask<V>(Question<V> question) implements Step<V> {}

    /** Ask again when the future completes, or after this long. */
    record Wait<V>(CompletableFuture<?> until, Duration atMost) implements Step<V> {}

    /** Run the loader, and end the claim with its result. */
    record Load<V>(Claim<V> claim) implements Step<V> {}
}
