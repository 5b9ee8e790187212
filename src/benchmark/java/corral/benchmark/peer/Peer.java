package corral.benchmark.peer;

import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Another cache in Corral's place. Like Corral, it caches the bytes to send, and that a region is unknown.
 *
 * @param get gives a region's response body, which is empty if there is no such region
 */
record Peer(Function<String, byte[]> get, Consumer<String> invalidate, Runnable close) {
    /** How long past its TTL a refreshing peer keeps a value: Corral's default stale-if-error. */
    static final Duration STALE = Duration.ofMinutes(5);

    /** How long a dead holder's lock lasts: the same as under the lock strategy. */
    static final Duration LOCK_TTL = Duration.ofSeconds(3);

    static Peer constant(byte[] body) {
        return new Peer(region -> body, region -> {}, () -> {});
    }
}
