package corral.cache.redis;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Durations;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** One cache's capped log of changes and its cache-wide marks, and this instance's position in that log. */
final class ChangeLog {

    /** What catch-up.lua returns. */
    private record Page(
            String position,
            long invalidatedAt,
            long markedAt,
            long gapUntil,
            long longestLife,
            String refusal,
            List<String> messages) {

        static Page in(Reply reply) {
            return new Page(
                    reply.text(0),
                    reply.number(1),
                    reply.number(2),
                    reply.number(3),
                    reply.number(4),
                    reply.text(5),
                    reply.texts(6));
        }
    }

    /** As many as log.lua keeps. */
    private static final int MAX_LENGTH = 100_000;

    private static final int BATCH = 1000;

    private static final String FROM_THE_END = "$";
    private static final String FROM_THE_START = "0";
    private static final String NONE = "";

    private final RedisConnection redis;
    private final RedisKeys keys;

    // Each catch-up gives these back to Redis, which mends a Redis that has lost them.
    private final AtomicLong allInvalidatedAt = new AtomicLong();
    private final AtomicLong allMarkedAt = new AtomicLong();

    /** The last change that this instance appended. If the log lacks it, a failover has lost it. */
    private final AtomicReference<String> lastSent = new AtomicReference<>(NONE);

    private volatile String position = FROM_THE_END;
    private volatile Duration rememberFor = Duration.ZERO;

    ChangeLog(RedisConnection redis, RedisKeys keys) {
        this.redis = redis;
        this.keys = keys;
    }

    /** The longest that any instance's entries live. It is known after the first catch-up. */
    long rememberMillis() {
        if (rememberFor.isZero()) {
            throw new StoreException(null);
        }
        return rememberFor.toMillis();
    }

    void append(String message) {
        var appended = redis.run(
                Script.APPEND,
                reply -> Map.entry(reply.text(0), reply.number(1)),
                List.of(keys.log(), keys.marks()),
                message,
                rememberMillis());
        appended(appended.getKey(), appended.getValue());
    }

    /** @param longestLife of any instance's entries, in milliseconds */
    void appended(String id, long longestLife) {
        lastSent.set(id);
        rememberFor = Durations.max(rememberFor, Duration.ofMillis(longestLife));
    }

    Store.Recorded changeAll(Kind kind) {
        boolean invalidating = kind == Kind.INVALIDATED;
        var changed = redis.run(
                Script.CHANGE_ALL,
                reply -> Map.entry(new Store.Recorded(reply.number(0), reply.number(1)), reply.text(2)),
                List.of(keys.marks()),
                invalidating ? "invalidated" : "marked",
                keys.channel(),
                Messages.start(kind),
                rememberMillis());
        Store.Recorded recorded = changed.getKey();
        redis.publishIfScriptCouldNot(changed.getValue(), keys.channel(), Messages.start(kind) + recorded.at());
        (invalidating ? allInvalidatedAt : allMarkedAt).accumulateAndGet(recorded.at(), Math::max);
        return recorded;
    }

    /** The position moves only once every batch has been read, so a failure half way loses nothing. */
    List<Change> catchUp(Duration longestLife) {
        String from = position;
        if (from.equals(FROM_THE_END)) {
            // If this first try fails, the instance starts loading alone, and must later read all that it missed.
            position = FROM_THE_START;
        }
        List<Change> changes = new ArrayList<>();
        String sent = Objects.requireNonNull(lastSent.get());
        int read;
        do {
            Page page = redis.run(
                    Script.CATCH_UP,
                    Page::in,
                    List.of(keys.log(), keys.marks(), keys.probe()),
                    from,
                    sent,
                    BATCH,
                    longestLife.toMillis(),
                    allInvalidatedAt.get(),
                    allMarkedAt.get());
            from = page.position();
            changes.add(new Change(
                    Kind.INVALIDATED, null, allInvalidatedAt.accumulateAndGet(page.invalidatedAt(), Math::max)));
            changes.add(new Change(Kind.MARKED, null, allMarkedAt.accumulateAndGet(page.markedAt(), Math::max)));
            changes.add(new Change(Kind.MARKED, null, page.gapUntil()));
            rememberFor = Duration.ofMillis(page.longestLife());
            redis.health().probed(page.refusal());
            read = page.messages().size();
            page.messages().stream()
                    .map(Messages::read)
                    .filter(Objects::nonNull)
                    .forEach(changes::add);
        } while (read == BATCH && changes.size() < MAX_LENGTH);
        position = from;
        lastSent.compareAndSet(sent, NONE);
        return changes;
    }
}
