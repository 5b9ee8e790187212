package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog;
import corral.cache.internal.EvictedTags;
import corral.cache.internal.Key;
import corral.cache.internal.Store;
import corral.cache.internal.StoreException;
import corral.cache.internal.StoredEntry;
import corral.cache.redis.ManyKeys.Command;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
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

    /** An entry as a script is given it. A large one has been uploaded, and the script is given only the key that has it. */
    @SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
    private record Body(byte[] bytes, List<String> upload) {
        static final Body NONE = new Body(new byte[0], List.of());

        Object argument() {
            return upload.isEmpty() ? bytes : "uploaded";
        }
    }

    private record Prepared(Loaded loaded, Body body) {}

    /** @param body none unless it is a put */
    private record KeyChange(Kind kind, Key key, Duration life, Body body, Duration keepFor, long stamp) {}

    /** No entry has this stamp, so whoever hears that it was stored looks again. */
    private static final long LOOK_AGAIN = 1;

    /** A slow load's renewals keep its fence for this long, so that it can be stored even after its deadline. */
    private static final Duration LONGEST_LOAD = Duration.ofMinutes(15);

    private final RedisConnection redis;
    private final RedisChangeLog log;
    private final RedisKeys keys;
    private final String cache;
    private final Duration waitLimit;
    private final Reads reads;
    private final ManyKeys<Prepared, Written> writes;

    /** The name of the log's group must begin the cache's key prefix. */
    public RedisStore(RedisConnection redis, RedisChangeLog log, CacheProperties properties) {
        this.redis = redis;
        this.log = log;
        this.keys = RedisKeys.of(properties);
        this.cache = properties.keyPrefix().substring(log.keys.group().length());
        this.waitLimit = properties.waitLimit();
        this.reads = new Reads(redis, keys, log.keys.log(), properties);
        this.writes = new ManyKeys<>(redis, this::writeCommand);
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
        return reads.read(requests);
    }

    @Override
    public void renew(List<Held> leases, Duration ttl) {
        ManyKeys.runWithoutWaiting(redis, leases, some -> leaseCommand(some, false, ttl));
    }

    @Override
    public void release(List<Held> leases, Duration failedFor) {
        new ManyKeys<Held, Boolean>(redis, some -> leaseCommand(some, true, failedFor)).run(leases);
    }

    @Override
    public void touch(Key key, long stamp, Duration idle) {
        redis.runWithoutWaiting(Script.TOUCH, keys.of(key), stamp, Math.max(1, idle.toMillis()));
    }

    @Override
    public List<@Nullable Written> write(List<Loaded> results) {
        return writes.run(results.stream()
                .map(loaded -> new Prepared(loaded, bodyOf(loaded.key(), loaded.entry())))
                .toList());
    }

    @Override
    public CompletableFuture<Recorded> record(Kind kind, @Nullable Key key, Duration longestLife) {
        if (key == null || kind == Kind.TAG_EVICTED) {
            return changeAll(kind, key == null ? "" : key.text());
        }
        // A mark must outlast the entries. An invalidation has ended them, and matters only to the loads under way.
        Duration life = kind == Kind.MARKED ? longestLife : waitLimit;
        return change(new KeyChange(kind, key, life, Body.NONE, Duration.ZERO, 0));
    }

    @Override
    public CompletableFuture<Recorded> put(Key key, StoredEntry entry, Duration keepFor, long stamp) {
        return change(new KeyChange(Kind.INVALIDATED, key, waitLimit, bodyOf(key, entry), keepFor, stamp));
    }

    /** If an upload fails there is no body. The script then does all that it would, but stores nothing. */
    private Body bodyOf(Key key, StoredEntry entry) {
        byte[] bytes = EntryFormat.write(entry);
        try {
            return bytes.length < LargeEntries.LARGE
                    ? new Body(bytes, List.of())
                    : new Body(Body.NONE.bytes, List.of(redis.large.upload(keys.uploadOf(key), bytes, waitLimit)));
        } catch (StoreException awayOrFull) {
            return Body.NONE;
        }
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

    private Command<Written> writeCommand(List<Prepared> results) {
        List<String> names = new ArrayList<>();
        List<String> uploads = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(log.keys.channel()));
        long bytes = 0;
        for (int i = 0; i < results.size() && bytes < ManyKeys.MOST_BYTES; i++) {
            Loaded result = results.get(i).loaded;
            Body body = results.get(i).body;
            long stamp = result.entry().stamp();
            bytes += body.bytes.length;
            names.addAll(keys.of(result.key()));
            uploads.addAll(body.upload);
            arguments.add(stamp);
            arguments.add(body.argument());
            arguments.add(stamp / 1000 + result.keepFor().toMillis());
            arguments.add(Objects.requireNonNullElse(result.token(), ""));
            arguments.add(result.fenced() ? message(Kind.STORED, stamp, result.key()) : "");
        }
        names.addAll(uploads);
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
                Stream.of(keys.of(change.key()), change.body().upload, logKeys)
                        .flatMap(List::stream)
                        .toList(),
                change.kind() == Kind.INVALIDATED,
                change.life().toMillis(),
                cache.isEmpty() ? log.olderReleasesLife() : 0,
                change.body().argument(),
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
