package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog;
import corral.cache.internal.Key;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import corral.cache.internal.StoredEntry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One cache's {@link Store} on Redis. Each operation on a key is one Lua script. */
public final class RedisStore implements Store {

    /** What change.lua and change-all.lua return. The receipt is empty if the script did not log the change. */
    private record Changed(long at, long previousAt, boolean stored, Reply receipt) {

        static Changed in(Reply reply) {
            return new Changed(reply.number(0), reply.number(1), reply.number(2) == 1, reply.list(3));
        }

        Recorded with(ChangeLog.Receipt logged) {
            return new Recorded(at, previousAt, stored, logged);
        }
    }

    /** @param body empty unless it is a put */
    @SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
    private record KeyChange(Kind kind, Key key, Duration life, byte[] body, Duration keepFor, long stamp) {}

    private static final String NO_TOKEN = "";
    private static final Bid NO_BID = new Bid(NO_TOKEN, Duration.ZERO, false, false);
    private static final byte[] NO_ENTRY = {};

    /** No entry has this stamp, so whoever hears that it was stored looks again. */
    private static final long LOOK_AGAIN = 1;

    /** A slow load's renewals keep its fence for this long, so that it can be stored even after its deadline. */
    private static final Duration LONGEST_LOAD = Duration.ofMinutes(15);

    private final RedisConnection redis;
    private final RedisChangeLog log;
    private final RedisKeys keys;
    private final String cache;
    private final Duration waitLimit;

    /** The name of the log's group must begin the cache's key prefix. */
    public RedisStore(RedisConnection redis, RedisChangeLog log, CacheProperties properties) {
        this.redis = redis;
        this.log = log;
        this.keys = RedisKeys.of(properties);
        this.cache = properties.keyPrefix().substring(log.keys.group().length());
        this.waitLimit = properties.waitLimit();
    }

    @Override
    public String cache() {
        return cache;
    }

    @Override
    public Marks marks() {
        return redis.run(
                Script.MARKS,
                reply -> new Marks(reply.number(0), reply.number(1), reply.number(2)),
                List.of(log.keys.marks()),
                field(Kind.INVALIDATED),
                field(Kind.MARKED));
    }

    @Override
    public Snapshot read(Key key, Query query) {
        Bid bid = Objects.requireNonNullElse(query.bid(), NO_BID);
        // A plain lock is there to show what a dead holder costs, so only a lease names its holder's channel.
        String channel = query.knownStamp() == NO_ENTRY_WANTED ? "" : redis.ownChannel();
        boolean withLog = query.purpose() == Purpose.LOAD_OLDER_DATA && !redis.isSharded();
        try {
            return redis.run(
                    Script.READ,
                    RedisStore::snapshotIn,
                    withLog ? keys.of(key, List.of(log.keys.log())) : keys.of(key),
                    query.knownStamp(),
                    query.lingeringAfter(),
                    bid.token(),
                    bid.ttl().toMillis(),
                    bid.queueing(),
                    bid.takesOver(),
                    channel,
                    query.purpose() == Purpose.LOOK ? 0 : waitLimit.toMillis());
        } catch (StoreException failure) {
            if (withLog && redis.isSharded()) {
                return read(key, query);
            }
            throw failure;
        }
    }

    private static Snapshot snapshotIn(Reply reply) {
        long stamp = reply.number(3);
        return new Snapshot(
                reply.number(0),
                reply.number(1),
                reply.number(2),
                reply.number(7),
                Messages.indexOf(reply.text(8)),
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
                keys.of(key),
                token,
                state,
                ttl.toMillis(),
                log.keys.channel(),
                message(Kind.STORED, LOOK_AGAIN, key),
                waitLimit.plus(LONGEST_LOAD).toMillis());
    }

    @Override
    public void release(Key key, String token, Duration failedFor) {
        redis.run(
                Script.REPLACE_LEASE,
                reply -> reply,
                keys.of(key),
                token,
                "failed",
                failedFor.toMillis(),
                log.keys.channel(),
                message(Kind.STORED, LOOK_AGAIN, key),
                waitLimit.plus(LONGEST_LOAD).toMillis());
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
                log.keys.channel(),
                message(Kind.STORED, entry.stamp(), key),
                fenced);
    }

    @Override
    public CompletableFuture<Recorded> record(Kind kind, @Nullable Key key, Duration longestLife) {
        if (key == null) {
            return changeAll(kind);
        }
        // A mark must outlast the entries. An invalidation has ended them, and matters only to the loads under way.
        Duration life = kind == Kind.MARKED ? longestLife : waitLimit;
        return change(new KeyChange(kind, key, life, NO_ENTRY, Duration.ZERO, 0));
    }

    @Override
    public CompletableFuture<Recorded> put(Key key, StoredEntry entry, Duration keepFor, long stamp) {
        return change(new KeyChange(Kind.INVALIDATED, key, waitLimit, EntryFormat.afterStamp(entry), keepFor, stamp));
    }

    private CompletableFuture<Recorded> changeAll(Kind kind) {
        return redis.runLater(
                        Script.CHANGE_ALL,
                        this::recordedIn,
                        log.keys.all(),
                        field(kind),
                        Messages.start(cache, kind),
                        log.keys.channel(),
                        log.writer())
                .thenApply(recorded -> {
                    if (kind == Kind.INVALIDATED) {
                        redis.reclaimer().add(keys.prefix(), recorded.at());
                    }
                    return recorded;
                });
    }

    /** One script changes the key and the log, unless they may be on different shards. */
    private CompletableFuture<Recorded> change(KeyChange change) {
        if (redis.isSharded()) {
            return changeAcrossShards(change);
        }
        return run(change, this::recordedIn, log.keys.all())
                .exceptionallyCompose(failure ->
                        redis.isSharded() ? changeAcrossShards(change) : CompletableFuture.failedFuture(failure));
    }

    /**
     * The change is logged after the key's shard has it, so that no instance can hear of it and then read the old entry.
     * It is announced before, so that a transaction which finds the fence gone can learn the reason from the log.
     */
    private CompletableFuture<Recorded> changeAcrossShards(KeyChange change) {
        CompletableFuture<?> announced = change.kind() == Kind.INVALIDATED
                ? log.append(message(Kind.ANNOUNCED, 0, change.key()))
                : CompletableFuture.completedFuture(true);
        return announced
                .thenCompose(any -> run(change, Changed::in, List.of()))
                .thenCompose(changed -> log.append(message(change.kind(), changed.at(), change.key()))
                        .thenApply(changed::with));
    }

    private <T> CompletableFuture<T> run(KeyChange change, Function<Reply, T> reader, List<String> logKeys) {
        return redis.runLater(
                Script.CHANGE,
                reader,
                keys.of(change.key(), logKeys),
                change.kind() == Kind.INVALIDATED,
                change.life().toMillis(),
                cache.isEmpty() ? log.olderReleasesLife() : 0,
                change.body(),
                Math.max(1, change.keepFor().toMillis()),
                change.stamp() == CURRENT ? "current" : change.stamp(),
                Messages.start(cache, change.kind()),
                change.key().text(),
                log.keys.channel(),
                log.writer());
    }

    private Recorded recordedIn(Reply reply) {
        Changed changed = Changed.in(reply);
        return changed.with(log.receiptIn(changed.receipt()));
    }

    private String message(Kind kind, long at, Key key) {
        return Messages.start(cache, kind) + at + " " + key.text();
    }

    private String field(Kind kind) {
        return Messages.withName(cache, kind == Kind.INVALIDATED ? "invalidated" : "marked");
    }
}
