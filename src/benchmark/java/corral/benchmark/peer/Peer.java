package corral.benchmark.peer;

import java.time.Duration;

/** Another cache in Corral's place. Like Corral, it caches the bytes to send, and that a region is unknown. */
@FunctionalInterface
public interface Peer extends AutoCloseable {
    /** How long past its TTL a refreshing peer keeps a value: Corral's default stale-if-error. */
    Duration STALE = Duration.ofMinutes(5);

    /** How long a dead holder's lock lasts: the same as under the lock strategy. */
    Duration LOCK_TTL = Duration.ofSeconds(3);

    /** The response body, which is empty if there is no such region. */
    byte[] get(String region);

    default void invalidate(String region) {}

    @Override
    default void close() {}
}
