package corral.cache.redis;

import corral.cache.internal.Change;
import corral.cache.internal.Change.Kind;
import corral.cache.internal.ChangeLog;
import corral.cache.internal.Membership;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One group's {@link ChangeLog} on Redis: a capped stream, a hash of members, and a channel that repeats the stream. */
public final class RedisChangeLog implements ChangeLog {

    /** What log.lua publishes: the epoch, the ids of the change before and of this one, its writer, and the change. */
    private static final Pattern LOGGED =
            Pattern.compile("#(\\d{1,18}) (\\d{1,13}-\\d{1,6}) (\\d{1,13}-\\d{1,6}) (\\S+) (.*)", Pattern.DOTALL);

    private static final Pattern ACKNOWLEDGEMENT = Pattern.compile("(\\S+) (\\d{1,18}) (\\d{1,19})");
    private static final Pattern PING = Pattern.compile("\\d{1,18}");

    /** In place of the name of a writer that cannot hear acknowledgements. */
    private static final String DEAF = "-";

    private static final int BATCH = 1000;
    private static final int UNHEARD_PINGS_BEFORE_REPORT = 25;

    final GroupKeys keys;
    private final RedisConnection redis;
    private final String me = Long.toHexString(new SecureRandom().nextLong());
    private final AtomicInteger unheardPings = new AtomicInteger();
    private volatile boolean hearsMessages;
    private volatile long olderReleasesLife;

    /** The group's name begins the prefix of each of its caches. */
    public RedisChangeLog(RedisConnection redis, String group) {
        this.redis = redis;
        this.keys = new GroupKeys(group, redis.database());
    }

    @Override
    public String me() {
        return me;
    }

    @Override
    public void subscribe(Subscriber subscriber) {
        redis.subscribe(Map.of(
                keys.channel(),
                message -> hearChange(message, subscriber),
                keys.inbox(me),
                message -> hearInInbox(message, subscriber)));
    }

    @Override
    public void ping(long number) {
        var unused = redis.publish(keys.inbox(me), Long.toString(number)).thenRun(() -> {
            if (unheardPings.incrementAndGet() == UNHEARD_PINGS_BEFORE_REPORT) {
                redis.health().heard(false);
            }
        });
    }

    @Override
    public CompletableFuture<Renewal> renew(Position applied, boolean wantsTerm, Duration longestLife) {
        // An instance wants a term exactly when it hears its pings.
        hearsMessages = wantsTerm;
        return redis.probe(
                Script.RENEW,
                Membership.LONGEST_RENEWAL,
                this::renewalIn,
                Stream.concat(Stream.of(keys.probe()), keys.all().stream()).toList(),
                me,
                applied.epoch(),
                applied.equals(Position.END) ? "$" : Messages.idOf(applied.index()),
                wantsTerm,
                longestLife.toMillis(),
                BATCH);
    }

    @Override
    public void acknowledge(String writer, Position applied) {
        var unused = redis.publish(keys.inbox(writer), me + " " + applied.epoch() + " " + applied.index());
    }

    @Override
    public CompletableFuture<?> leave() {
        return redis.runLater(Script.LEAVE, reply -> reply, List.of(keys.members()), me);
    }

    @Override
    public boolean isAbsent() {
        return redis.isAbsent();
    }

    /** The name under which this instance's writes are to be acknowledged. */
    String writer() {
        return hearsMessages ? me : DEAF;
    }

    /** How long the entries of release 0.2 live, in milliseconds, or 0 if none of its instances has run lately. */
    long olderReleasesLife() {
        return olderReleasesLife;
    }

    CompletableFuture<Receipt> append(String change) {
        return redis.runLater(Script.APPEND, this::receiptIn, keys.all(), change, keys.channel(), writer());
    }

    /** Some sharded servers refuse a script's message, and accept the same one from a client. */
    Receipt receiptIn(Reply reply) {
        String unpublished = reply.text(3);
        if (!unpublished.isEmpty()) {
            var unused = redis.publish(keys.channel(), unpublished);
        }
        return new Receipt(new Position(reply.number(0), Messages.indexOf(reply.text(1))), membersIn(reply.list(2)));
    }

    private Renewal renewalIn(Reply reply) {
        redis.health().probed(reply.text(7));
        olderReleasesLife = reply.number(10);
        List<Reply> page = reply.list(5).lists();
        List<Logged> changes = new ArrayList<>();
        changes.add(new Logged(Logged.EARLIER, "", new Change(Kind.INVALIDATED, null, reply.number(8))));
        changes.add(new Logged(Logged.EARLIER, "", new Change(Kind.MARKED, null, reply.number(9))));
        reply.list(11).lists().stream()
                .map(tag -> new Change(Kind.TAG_EVICTED, tag.text(0), tag.number(1)))
                .forEach(change -> changes.add(new Logged(Logged.EARLIER, "", change)));
        page.stream()
                .map(entry -> Messages.read(Messages.indexOf(entry.text(0)), entry.text(1)))
                .filter(Objects::nonNull)
                .forEach(changes::add);
        boolean isComplete = page.size() < BATCH;
        String reached = isComplete ? reply.text(4) : page.get(BATCH - 1).text(0);
        return new Renewal(
                reply.number(0),
                reply.number(2),
                Messages.indexOf(reply.text(3)),
                changes,
                new Position(reply.number(1), Messages.indexOf(reached)),
                isComplete,
                membersIn(reply.list(6)));
    }

    private static Map<String, Member> membersIn(Reply reply) {
        return reply.lists().stream()
                .collect(Collectors.toMap(
                        member -> member.text(0),
                        member -> new Member(member.number(1), Messages.indexOf(member.text(2)))));
    }

    private static void hearChange(String message, Subscriber subscriber) {
        Matcher head = LOGGED.matcher(message);
        boolean isLogged = head.matches();
        Logged logged =
                isLogged ? Messages.read(Messages.indexOf(head.group(3)), head.group(5)) : Messages.read(0, message);
        if (logged != null && isLogged) {
            Position previous = new Position(Long.parseLong(head.group(1)), Messages.indexOf(head.group(2)));
            subscriber.changed(previous, logged, head.group(4).equals(DEAF) ? null : head.group(4));
        } else if (logged != null) {
            subscriber.told(logged.cache(), logged.change());
        }
    }

    private void hearInInbox(String message, Subscriber subscriber) {
        Matcher told = ACKNOWLEDGEMENT.matcher(message);
        if (told.matches()) {
            subscriber.acknowledged(
                    told.group(1), new Position(Long.parseLong(told.group(2)), Long.parseLong(told.group(3))));
        } else if (PING.matcher(message).matches()) {
            if (unheardPings.getAndSet(0) >= UNHEARD_PINGS_BEFORE_REPORT) {
                redis.health().heard(true);
            }
            subscriber.pinged(Long.parseLong(message));
        }
    }
}
