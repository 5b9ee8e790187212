package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.Key;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One cache's {@link Store} on Redis. Each operation on a key is one Lua script. */
public final class RedisStore implements Store {

    private record Changed(Recorded recorded, String publishRefusal, String placeInLog, long longestLife) {}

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
    public Snapshot read(Key key, long knownStamp, boolean evenInvalidated, @Nullable Bid given) {
        Bid bid = Objects.requireNonNullElse(given, NO_BID);
        // A plain lock is there to show what a dead holder costs, so only a lease names its holder's channel.
        String channel = knownStamp == NO_ENTRY_WANTED ? "" : redis.ownChannel();
        return redis.run(
                Script.READ,
                RedisStore::snapshotIn,
                keys.of(key),
                knownStamp,
                evenInvalidated,
                bid.token(),
                bid.ttl().toMillis(),
                bid.queueing(),
                bid.takesOver(),
                channel);
    }

    private static Snapshot snapshotIn(Reply reply) {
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
    public void renew(Key key, String token, Duration ttl, boolean queueing) {
        String state = queueing ? "queueing" : "loading";
        redis.runWithoutWaiting(
                Script.REPLACE_LEASE,
                List.of(keys.lease(key)),
                token,
                state,
                ttl.toMillis(),
                keys.channel(),
                key.text());
    }

    @Override
    public void release(Key key, String token, Duration failedFor) {
        redis.run(
                Script.REPLACE_LEASE,
                reply -> reply,
                List.of(keys.lease(key)),
                token,
                "failed",
                failedFor.toMillis(),
                keys.channel(),
                key.text());
    }

    @Override
    public Written write(Key key, StoredEntry entry, Duration keepFor, boolean fenced, @Nullable String token) {
        return redis.run(
                Script.WRITE,
                reply -> new Written(Verdict.valueOf(reply.text(0)), reply.number(1), reply.number(2)),
                keys.of(key),
                entry.stamp(),
                EntryFormat.whole(entry),
                entry.stamp() / 1000 + keepFor.toMillis(),
                Objects.requireNonNullElse(token, NO_TOKEN),
                keys.channel(),
                key.text(),
                fenced);
    }

    @Override
    public Recorded record(Kind kind, @Nullable String text) {
        return text == null ? log.changeAll(kind) : change(kind, new Key(text, ""), NO_ENTRY, Duration.ZERO, 0);
    }

    @Override
    public Recorded put(Key key, StoredEntry entry, Duration keepFor, long stamp) {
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

    private Recorded change(Kind kind, Key key, byte[] body, Duration keepFor, long stamp) {
        boolean sharded = redis.isSharded();
        long rememberFor = log.rememberMillis();
        Changed changed;
        try {
            // One script changes the key and the log, unless they may be on different shards.
            changed = redis.run(
                    Script.CHANGE,
                    reply -> new Changed(
                            new Recorded(reply.number(0), reply.number(2)),
                            reply.text(1),
                            reply.text(3),
                            reply.number(4)),
                    sharded ? keys.of(key) : keys.withLog(key),
                    Messages.start(kind),
                    rememberFor,
                    keys.channel(),
                    key.text(),
                    body,
                    Math.max(1, keepFor.toMillis()),
                    stamp);
        } catch (StoreException failure) {
            if (sharded || !redis.isSharded()) {
                throw failure;
            }
            return change(kind, key, body, keepFor, stamp);
        }
        String message = Messages.start(kind) + changed.recorded().at() + " " + key.text();
        redis.publishIfScriptCouldNot(changed.publishRefusal(), keys.channel(), message);
        if (sharded) {
            log.append(message);
        } else {
            log.appended(changed.placeInLog(), changed.longestLife());
        }
        if (log.rememberMillis() > rememberFor) {
            // An application with a longer TTL has only just opened this cache, and its entry must not outlive the
            // change.
            change(kind, key, NO_ENTRY, Duration.ZERO, 0);
        }
        return changed.recorded();
    }
}
