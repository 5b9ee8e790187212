package corral.cache.redis;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** One cache's capped log of changes and its cache-wide marks, and this instance's position in that log. */
final class ChangeLog {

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

    void append(Kind kind, String key, long at) {
        String message = Messages.start(kind) + at + " " + key;
        appended(redis.run(Script.APPEND, List.of(keys.log()), message, rememberMillis())
                .text(0));
    }

    void appended(String id) {
        lastSent.set(id);
    }

    Store.Recorded changeAll(Kind kind) {
        boolean invalidating = kind == Kind.INVALIDATED;
        Reply reply = redis.run(
                Script.CHANGE_ALL,
                List.of(keys.marks()),
                invalidating ? "invalidated" : "marked",
                keys.channel(),
                Messages.start(kind),
                rememberMillis());
        (invalidating ? allInvalidatedAt : allMarkedAt).accumulateAndGet(reply.number(0), Math::max);
        return new Store.Recorded(reply.number(0), reply.number(1));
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
            Reply reply = redis.run(
                    Script.CATCH_UP,
                    List.of(keys.log(), keys.marks()),
                    from,
                    sent,
                    BATCH,
                    longestLife.toMillis(),
                    allInvalidatedAt.get(),
                    allMarkedAt.get());
            from = reply.text(0);
            changes.add(
                    new Change(Kind.INVALIDATED, null, allInvalidatedAt.accumulateAndGet(reply.number(1), Math::max)));
            changes.add(new Change(Kind.MARKED, null, allMarkedAt.accumulateAndGet(reply.number(2), Math::max)));
            changes.add(new Change(Kind.MARKED, null, reply.number(3)));
            rememberFor = Duration.ofMillis(reply.number(4));
            redis.health().probed(reply.text(5));
            Reply messages = reply.list(6);
            read = messages.items().size();
            for (int i = 0; i < read; i++) {
                Change change = Messages.read(messages.text(i));
                if (change != null) {
                    changes.add(change);
                }
            }
        } while (read == BATCH && changes.size() < MAX_LENGTH);
        position = from;
        lastSent.compareAndSet(sent, NONE);
        return changes;
    }
}
