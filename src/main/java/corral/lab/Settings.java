package corral.lab;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** The body of the service's {@code pricecache} endpoint. In a change, null means "leave as it is". */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Settings(
        @Nullable String strategy,
        @Nullable String ttl,
        @Nullable Double jitter,
        @Nullable Boolean guard) {

    static final Settings NO_CHANGE = new Settings(null, null, null, null);

    Settings with(Settings change) {
        return new Settings(
                change.strategy == null ? strategy : change.strategy,
                change.ttl == null ? ttl : change.ttl,
                change.jitter == null ? jitter : change.jitter,
                change.guard == null ? guard : change.guard);
    }
}
