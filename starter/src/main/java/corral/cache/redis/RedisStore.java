package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Store;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One cache's {@link Store} on Redis. Each operation on a key is one Lua script. */
public final class RedisStore implements Store {

    private static final String NO_TOKEN = "";
    private static final Bid NO_BID = new Bid(NO_TOKEN, Duration.ZERO, false, false);
    private static final byte[] NO_ENTRY = {};

    private final RedisConnection redis;
    private final RedisKeys keys;
    private final ChangeLog log;

    public RedisStore(RedisConnection redis, CacheProperties properties) {
        this.redis = redis;
        this.keys = RedisKeys.of(properties, redis.database());
        this.log = new ChangeLog(redis, keys);
    }

    @Override
    public Snapshot read(String key, long knownStamp, boolean evenInvalidated, @Nullable Bid given) {
        Bid bid = Objects.requireNonNullElse(given, NO_BID);
        // A plain lock is there to show what a dead holder costs, so only a lease names its holder's channel.
        String channel = knownStamp == NO_ENTRY_WANTED ? "" : redis.ownChannel();
        Reply reply = redis.run(
                Script.READ,
                keys.of(key),
                knownStamp,
                evenInvalidated,
                bid.token(),
                bid.ttl().toMillis(),
                bid.queueing(),
                bid.takesOver(),
                channel);
        long stamp = reply.number(3);
        return new Snapshot(
                reply.number(0),
                reply.number(1),
                reply.number(2),
                stamp,
                EntryFormat.read(reply.bytes(4), stamp),
                Holder.valueOf(reply.text(5)),
                reply.text(6));
    }

    @Override
    public void renew(String key, String token, Duration ttl, boolean queueing) {
        String state = queueing ? "queueing" : "loading";
        redis.runWithoutWaiting(
                Script.REPLACE_LEASE, List.of(keys.lease(key)), token, state, ttl.toMillis(), keys.channel(), key);
    }

    @Override
    public void release(String key, String token, Duration failedFor) {
        redis.run(
                Script.REPLACE_LEASE,
                List.of(keys.lease(key)),
                token,
                "failed",
                failedFor.toMillis(),
                keys.channel(),
                key);
    }

    @Override
    public Written write(String key, StoredEntry entry, Duration keepFor, boolean fenced, @Nullable String token) {
        Reply reply = redis.run(
                Script.WRITE,
                keys.of(key),
                entry.stamp(),
                EntryFormat.whole(entry),
                entry.stamp() / 1000 + keepFor.toMillis(),
                Objects.requireNonNullElse(token, NO_TOKEN),
                keys.channel(),
                key,
                fenced);
        return new Written(Verdict.valueOf(reply.text(0)), reply.number(1), reply.number(2));
    }

    @Override
    public Recorded record(Kind kind, @Nullable String key) {
        return key == null ? log.changeAll(kind) : change(kind, key, NO_ENTRY, Duration.ZERO, 0);
    }

    @Override
    public Recorded put(String key, StoredEntry entry, Duration keepFor, long stamp) {
        return change(Kind.INVALIDATED, key, EntryFormat.afterStamp(entry), keepFor, stamp);
    }

    @Override
    public List<Change> changes(Duration longestLife) {
        return log.catchUp(longestLife);
    }

    @Override
    public void subscribe(Consumer<Change> subscriber) {
        redis.subscribe(keys.channel(), message -> {
            Change change = Messages.read(message);
            if (change != null) {
                subscriber.accept(change);
            }
        });
    }

    /** One script changes the key and the log, except in a Cluster, where they are in different slots. */
    private Recorded change(Kind kind, String key, byte[] body, Duration keepFor, long stamp) {
        Reply reply = redis.run(
                Script.CHANGE,
                redis.isCluster() ? keys.of(key) : keys.withLog(key),
                Messages.start(kind),
                log.rememberMillis(),
                keys.channel(),
                key,
                body,
                Math.max(1, keepFor.toMillis()),
                stamp);
        redis.health().published(reply.text(1));
        if (redis.isCluster()) {
            log.append(kind, key, reply.number(0));
        } else {
            log.appended(reply.text(3));
        }
        return new Recorded(reply.number(0), reply.number(2));
    }
}
