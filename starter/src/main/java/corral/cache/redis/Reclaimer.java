package corral.cache.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import corral.cache.internal.StoreException;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Frees the memory of cleared caches, a share each second. A clear has made their entries invalid already, so if this is
 * late, or is refused, or stops with its instance, they only stay until their TTL.
 */
final class Reclaimer {

    /** Redis looks at this many keys for one command, which takes it about a millisecond. */
    private static final int STEP = 500;

    private static final int STEPS_PER_SECOND = 40;
    private static final int MAX_WAITING = 10_000;

    private final RedisConnection redis;

    /** The time of each cache's last clear, by its prefix. They wait for the next scan. */
    private Map<String, Long> waiting = new HashMap<>();

    // The scan that is under way, which is for all the clears before it. Only the timer uses these.
    private Map<String, Long> scanning = Map.of();
    private ScanCursor cursor = ScanCursor.INITIAL;

    Reclaimer(RedisConnection redis) {
        this.redis = redis;
    }

    synchronized void add(String prefix, long clearedAt) {
        if (waiting.size() < MAX_WAITING) {
            waiting.merge(prefix, clearedAt, Math::max);
        }
    }

    void runForASecond() {
        try {
            for (int steps = 0; steps < STEPS_PER_SECOND && findWork(); steps++) {
                step();
            }
        } catch (StoreException awayOrRefused) {
            scanning = Map.of();
        }
    }

    private synchronized boolean findWork() {
        if (scanning.isEmpty() && !waiting.isEmpty()) {
            scanning = waiting;
            waiting = new HashMap<>();
            cursor = ScanCursor.INITIAL;
        }
        return !scanning.isEmpty();
    }

    private void step() {
        // A prefix has no character that means something in a pattern.
        String prefixes = scanning.size() == 1 ? scanning.keySet().iterator().next() : "*";
        KeyScanCursor<byte[]> found =
                redis.scan(cursor, ScanArgs.Builder.matches(prefixes + ":{*").limit(STEP));
        boolean sharded = redis.isSharded();
        List<CompletableFuture<Boolean>> deleting = found.getKeys().stream()
                .filter(key -> scanning.containsKey(before(":{", key)))
                .collect(Collectors.groupingBy(key -> before(sharded ? "}" : ":{", key)))
                .values()
                .stream()
                .map(this::delete)
                .toList();
        boolean deleted = deleting.stream().allMatch(CompletableFuture::join);
        // If that has shown the server to be sharded, the step is made again.
        if (sharded == redis.isSharded()) {
            cursor = found;
            scanning = deleted && !found.isFinished() ? scanning : Map.of();
        }
    }

    /** @param keys of one cache, and on one shard */
    private CompletableFuture<Boolean> delete(List<byte[]> keys) {
        long clearedAt = scanning.getOrDefault(before(":{", keys.get(0)), 0L);
        return redis.runLater(Script.RECLAIM, reply -> true, keys, clearedAt).exceptionally(awayOrRefused -> false);
    }

    private static String before(String mark, byte[] key) {
        String text = new String(key, ISO_8859_1);
        return text.substring(0, Math.max(0, text.indexOf(mark)));
    }
}
