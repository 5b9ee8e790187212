package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.internal.Store;
import corral.cache.internal.Store.Bid;
import corral.cache.internal.Store.Holder;
import corral.cache.internal.Store.Purpose;
import corral.cache.internal.Store.Query;
import corral.cache.internal.Store.Request;
import corral.cache.internal.Store.Snapshot;
import corral.cache.internal.StoreException;
import corral.cache.redis.ManyKeys.Command;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One cache's {@link Store#read}, by read.lua. */
final class Reads {

    /** The script's answer for one key. Its entry is parsed later, on the thread that wants it. */
    @SuppressWarnings("ArrayRecordComponent") // It only carries the bytes, and is never compared.
    private record Answer(Snapshot withoutEntry, byte[] entry, Duration keptUntil) {

        static Answer in(Reply reply, long now, long logEnd) {
            long stamp = reply.number(1);
            boolean isShort = reply.items().size() == 4;
            Snapshot snapshot = new Snapshot(
                    now,
                    isShort ? 0 : reply.number(4),
                    isShort ? 0 : reply.number(5),
                    reply.number(0),
                    logEnd,
                    stamp,
                    null,
                    isShort ? Holder.NOBODY : Holder.valueOf(reply.text(6)),
                    isShort ? "" : reply.text(7));
            return new Answer(snapshot, reply.bytes(2), Duration.ofMillis((now - stamp) / 1000 + reply.number(3)));
        }
    }

    private static final Bid NO_BID = new Bid("", Duration.ZERO, false, false);

    private final RedisConnection redis;
    private final RedisKeys keys;
    private final String logKey;
    private final CacheProperties properties;
    private final ManyKeys<Request, Answer> many;

    Reads(RedisConnection redis, RedisKeys keys, String logKey, CacheProperties properties) {
        this.redis = redis;
        this.keys = keys;
        this.logKey = logKey;
        this.properties = properties;
        this.many = new ManyKeys<>(redis, this::commandFor);
    }

    List<@Nullable Snapshot> read(List<Request> requests) {
        List<@Nullable Answer> answers = many.run(requests);
        List<@Nullable Snapshot> snapshots = new ArrayList<>(answers.size());
        for (int i = 0; i < answers.size(); i++) {
            Answer answer = answers.get(i);
            snapshots.add(answer == null ? null : withEntry(requests.get(i), answer));
        }
        return snapshots;
    }

    private @Nullable Snapshot withEntry(Request request, Answer answer) {
        byte[] entry = answer.entry;
        try {
            if (entry.length == LargeEntries.LARGE) {
                long longest = EntryFormat.LONGEST_HEAD + properties.maxValueBytes();
                entry = redis.large.download(keys.of(request.key()).get(0), entry, longest, properties.waitLimit());
            }
        } catch (StoreException away) {
            return null;
        }
        return answer.withoutEntry.with(EntryFormat.read(entry, answer.withoutEntry.stamp(), answer.keptUntil));
    }

    private Command<Answer> commandFor(List<Request> requests) {
        List<String> names = new ArrayList<>();
        List<Object> arguments = new ArrayList<>(List.of(
                redis.ownChannel(), properties.waitLimit().toMillis(), LargeEntries.LARGE, ManyKeys.MOST_BYTES));
        boolean wantsLogEnd = false;
        for (Request request : requests) {
            Query query = request.query();
            Bid bid = Objects.requireNonNullElse(query.bid(), NO_BID);
            names.addAll(keys.of(request.key()));
            arguments.add(query.knownStamp());
            arguments.add(query.lingeringAfter() == Store.ONLY_VALID ? "" : query.lingeringAfter());
            arguments.add(bid.token());
            arguments.add(
                    query.purpose() == Purpose.LOOK
                            ? "look"
                            : bid.ttl().toMillis()
                                    + (bid.queueing() ? " queueing" : "")
                                    + (bid.takesOver() ? " over" : ""));
            wantsLogEnd |= query.purpose() == Purpose.LOAD_OLDER_DATA;
        }
        if (wantsLogEnd && !redis.isSharded()) {
            names.add(logKey);
        }
        return new Command<>(Script.READ, names, arguments, Reads::answersIn);
    }

    private static List<@Nullable Answer> answersIn(Reply reply) {
        long now = reply.number(0);
        long logEnd = Messages.indexOf(reply.text(1));
        List<@Nullable Answer> answers = new ArrayList<>();
        for (Reply key : reply.list(2).lists()) {
            answers.add(key.items().isEmpty() ? null : Answer.in(key, now, logEnd));
        }
        return answers;
    }
}
