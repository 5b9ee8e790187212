package corral.cache.internal;

import org.jspecify.annotations.Nullable;

/** The store refused or did not answer. A command that timed out may still have run. */
public final class StoreException extends RuntimeException {

    public StoreException(@Nullable Throwable cause) {
        super("The shared store is unavailable", cause, false, false);
    }
}
