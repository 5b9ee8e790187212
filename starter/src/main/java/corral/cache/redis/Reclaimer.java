package corral.cache.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import corral.cache.internal.Prefixes;
import corral.cache.internal.StoreException;
import io.lettuce.core.KeyScanCursor;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/**
 * Frees the memory of cleared caches and evicted prefixes, a share each second. A clear has made their entries invalid already, so if this is
 * late, or is refused, or stops with its instance, they only stay until their TTL.
 */
final class Reclaimer {

    /** Redis looks at this many keys for one command, which takes it about a millisecond. */
    private static final int STEP = 500;

    private static final int STEPS_PER_SECOND = 40;
    private static final int MAX_WAITING = 10_000;

    private static final NavigableMap<String, Long> NONE = Collections.emptyNavigableMap();

    private final RedisConnection redis;

    /** The time of each clear, by how the names of its keys begin, as bytes. They wait for the next scan. */
    private NavigableMap<String, Long> waiting = new TreeMap<>();

    // The scan that is under way, which is for all the clears before it. Only the timer uses these.
    private NavigableMap<String, Long> scanning = NONE;
    private ScanCursor cursor = ScanCursor.INITIAL;

    Reclaimer(RedisConnection redis) {
        this.redis = redis;
    }

    synchronized void add(String start, long clearedAt) {
        if (waiting.size() < MAX_WAITING) {
            waiting.merge(new String(start.getBytes(UTF_8), ISO_8859_1), clearedAt, Math::max);
        }
    }

    void runForASecond() {
        try {
            for (int steps = 0; steps < STEPS_PER_SECOND && findWork(); steps++) {
                step();
            }
        } catch (StoreException awayOrRefused) {
            scanning = NONE;
        }
    }

    private synchronized boolean findWork() {
        if (scanning.isEmpty() && !waiting.isEmpty()) {
            scanning = waiting;
            waiting = new TreeMap<>();
            cursor = ScanCursor.INITIAL;
        }
        return !scanning.isEmpty();
    }

    private void step() {
        // A cache's own prefix has no character that means something in a pattern.
        String caches = scanning.size() == 1 ? before(":{", scanning.firstKey()) : "*";
        KeyScanCursor<byte[]> found =
                redis.scan(cursor, ScanArgs.Builder.matches(caches + ":{*").limit(STEP));
        boolean sharded = redis.isSharded();
        List<CompletableFuture<Boolean>> deleting = found.getKeys().stream()
                .filter(key -> clearedAt(key) > 0)
                .collect(Collectors.groupingBy(key -> clearedAt(key) + (sharded ? before("}", textOf(key)) : "")))
                .values()
                .stream()
                .map(this::delete)
                .toList();
        boolean deleted = deleting.stream().allMatch(CompletableFuture::join);
        // If that has shown the server to be sharded, the step is made again.
        if (sharded == redis.isSharded()) {
            cursor = found;
            scanning = deleted && !found.isFinished() ? scanning : NONE;
        }
    }

    /** @param keys of one clear, and on one shard */
    private CompletableFuture<Boolean> delete(List<byte[]> keys) {
        return redis.runLater(Script.RECLAIM, reply -> true, keys, clearedAt(keys.get(0)))
                .exceptionally(awayOrRefused -> false);
    }

    private long clearedAt(byte[] key) {
        return Prefixes.matching(scanning, textOf(key)).stream().reduce(0L, Math::max);
    }

    private static String textOf(byte[] key) {
        return new String(key, ISO_8859_1);
    }

    private static String before(String mark, String text) {
        return text.substring(0, Math.max(0, text.indexOf(mark)));
    }
}
