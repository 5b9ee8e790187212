package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog;
import corral.cache.internal.EvictedTags;
import corral.cache.internal.Key;
import corral.cache.internal.Store;
import corral.cache.internal.StoredEntry;
import corral.cache.redis.ManyKeys.Command;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One cache's {@link Store} on Redis. Each operation is one Lua script. */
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

    /** A command takes no further entry once it has this much, so that it ends well within the timeout. */
    private static final int MOST_BYTES = 1 << 20;

    private final RedisConnection redis;
    private final ManyKeys many;
    private final RedisChangeLog log;
    private final RedisKeys keys;
    private final String cache;
    private final Duration waitLimit;

    /** The name of the log's group must begin the cache's key prefix. */
    public RedisStore(RedisConnection redis, RedisChangeLog log, CacheProperties properties) {
        this.redis = redis;
        this.many = new ManyKeys(redis);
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
    public List<@Nullable Snapshot> read(List<Request> requests) {
        return many.run(requests, this::readCommand);
    }

    @Override
    public void renew(List<Held> leases, Duration ttl) {
        many.runWithoutWaiting(leases, some -> leaseCommand(some, false, ttl));
    }

    @Override
    public void release(List<Held> leases, Duration failedFor) {
        many.run(leases, some -> leaseCommand(some, true, failedFor));
    }

    @Override
    public void touch(Key key, long stamp, Duration idle) {
        redis.runWithoutWaiting(Script.TOUCH, keys.of(key), stamp, Math.max(1, idle.toMillis()));
    }

    @Override
    public List<@Nullable Written> write(List<Loaded> results) {
        return many.run(results, this::writeCommand);
    }

    @Override
    public CompletableFuture<Recorded> record(Kind kind, @Nullable Key key, Duration longestLife) {
        if (key == null || kind == Kind.TAG_EVICTED) {
            return changeAll(kind, key == null ? "" : key.text());
        }
        // A mark must outlast the entries. An invalidation has ended them, and matters only to the loads under way.
        Duration life = kind == Kind.MARKED ? longestLife : waitLimit;
        return change(new KeyChange(kind, key, life, NO_ENTRY, Duration.ZERO, 0));
    }

    @Override
    public CompletableFuture<Recorded> put(Key key, StoredEntry entry, Duration keepFor, long stamp) {
        return change(new KeyChange(Kind.INVALIDATED, key, waitLimit, EntryFormat.afterStamp(entry), keepFor, stamp));
    }

    private Command<Snapshot> readCommand(List<Request> requests) {
        Query first = requests.get(0).query();
        // A plain lock is there to show what a dead holder costs, so only a lease names its holder's channel.
        String channel = first.knownStamp() == NO_ENTRY_WANTED ? "" : redis.ownChannel();
        long fenceLife = first.purpose() == Purpose.LOOK ? 0 : waitLimit.toMillis();
        List<String> names = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(channel, fenceLife, MOST_BYTES));
        for (Request request : requests) {
            Query query = request.query();
            Bid bid = Objects.requireNonNullElse(query.bid(), NO_BID);
            names.addAll(keys.of(request.key()));
            arguments.add(query.knownStamp());
            arguments.add(query.lingeringAfter() == ONLY_VALID ? "" : query.lingeringAfter());
            arguments.add(bid.token());
            arguments.add(
                    bid.ttl().toMillis() + (bid.queueing() ? " queueing" : "") + (bid.takesOver() ? " over" : ""));
        }
        if (first.purpose() == Purpose.LOAD_OLDER_DATA && !redis.isSharded()) {
            names.add(log.keys.log());
        }
        return new Command<>(Script.READ, names, arguments, RedisStore::snapshotsIn);
    }

    private static List<@Nullable Snapshot> snapshotsIn(Reply reply) {
        long now = reply.number(0);
        long logEnd = Messages.indexOf(reply.text(1));
        List<@Nullable Snapshot> snapshots = new ArrayList<>();
        for (Reply key : reply.list(2).lists()) {
            snapshots.add(key.items().isEmpty() ? null : snapshotIn(key, now, logEnd));
        }
        return snapshots;
    }

    private static Snapshot snapshotIn(Reply reply, long now, long logEnd) {
        long stamp = reply.number(1);
        boolean isShort = reply.items().size() == 4;
        Duration keptUntil = Duration.ofMillis((now - stamp) / 1000 + reply.number(3));
        return new Snapshot(
                now,
                isShort ? 0 : reply.number(4),
                isShort ? 0 : reply.number(5),
                reply.number(0),
                logEnd,
                stamp,
                EntryFormat.read(reply.bytes(2), stamp, keptUntil),
                isShort ? Holder.NOBODY : Holder.valueOf(reply.text(6)),
                isShort ? NO_TOKEN : reply.text(7));
    }

    private Command<Boolean> leaseCommand(List<Held> leases, boolean failed, Duration ttl) {
        List<String> names = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(
                ttl.toMillis(), log.keys.channel(), waitLimit.plus(LONGEST_LOAD).toMillis()));
        for (Held lease : leases) {
            names.addAll(keys.of(lease.key()));
            arguments.add(lease.token());
            arguments.add(failed ? "failed" : lease.queueing() ? "queueing" : "loading");
            arguments.add(message(Kind.STORED, LOOK_AGAIN, lease.key()));
        }
        return new Command<>(Script.REPLACE_LEASE, names, arguments, reply -> Collections.nCopies(leases.size(), true));
    }

    private Command<Written> writeCommand(List<Loaded> results) {
        List<String> names = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(log.keys.channel()));
        long bytes = 0;
        for (int i = 0; i < results.size() && bytes < MOST_BYTES; i++) {
            Loaded result = results.get(i);
            long stamp = result.entry().stamp();
            byte[] whole = EntryFormat.whole(result.entry());
            bytes += whole.length;
            names.addAll(keys.of(result.key()));
            arguments.add(stamp);
            arguments.add(whole);
            arguments.add(stamp / 1000 + result.keepFor().toMillis());
            arguments.add(Objects.requireNonNullElse(result.token(), NO_TOKEN));
            arguments.add(result.fenced() ? message(Kind.STORED, stamp, result.key()) : "");
        }
        return new Command<>(
                Script.WRITE,
                names,
                arguments,
                reply -> reply.lists().stream()
                        .<@Nullable Written>map(
                                key -> new Written(Verdict.valueOf(key.text(0)), key.number(1), key.number(2)))
                        .toList());
    }

    /** @param tag its name, or empty for a change to the whole cache */
    private CompletableFuture<Recorded> changeAll(Kind kind, String tag) {
        return redis.runLater(
                        Script.CHANGE_ALL,
                        this::recordedIn,
                        log.keys.all(),
                        field(kind),
                        tag,
                        Messages.start(cache, kind),
                        log.keys.channel(),
                        log.writer())
                .thenApply(recorded -> {
                    String ofEveryKey = EvictedTags.nameOfKey(cache, "");
                    if (kind == Kind.INVALIDATED || tag.startsWith(ofEveryKey)) {
                        String prefix = tag.isEmpty() ? "" : tag.substring(ofEveryKey.length());
                        redis.reclaimer().add(keys.startOf(prefix), recorded.at());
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
        return Messages.withName(cache, kind == Kind.MARKED ? "marked" : "invalidated");
    }
}
