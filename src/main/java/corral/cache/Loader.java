package corral.cache;

import java.util.Optional;

/** The expensive query. It must time out by itself, within {@link CacheProperties#queryTimeout()}. */
@FunctionalInterface
public interface Loader {

    /** Returns empty only when the key does not exist. Any failure is an exception. */
    Optional<Value> load(String key);
}
