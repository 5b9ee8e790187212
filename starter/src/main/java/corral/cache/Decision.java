package corral.cache;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A decision to serve an entry at once.
 *
 * @param refresh why the entry should also be loaded again, or null if it should not
 */
public record Decision(Outcome outcome, @Nullable Trigger refresh) {

    @FunctionalInterface
    public interface Rule {

        /** Returns nothing if the entry cannot be served, so that the request must wait for a load. */
        Optional<Decision> decide(KeyView key, Entry entry);
    }
}
