package corral.cache;

import java.util.function.Supplier;

/** Stands in front of the database. Every query passes through it. */
public interface Guard {

    /** Runs the query. A refusal or a failure is an {@link UnavailableException}. */
    <T> T call(Supplier<T> query);
}
