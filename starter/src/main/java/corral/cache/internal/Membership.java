package corral.cache.internal;

import corral.cache.CacheProperties;
import corral.cache.Scheduler;
import corral.cache.internal.ChangeLog.Logged;
import corral.cache.internal.ChangeLog.Position;
import corral.cache.internal.ChangeLog.Renewal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * This instance's right to answer from memory, for one group of caches. It renews that right, and hands each change in
 * the group's log to its cache. This is the read lease of Gray and Cheriton (1989).
 */
public final class Membership {

    /*
     * The safety argument: a call that begins after a write has returned does not get the older value.
     *
     * From memory. An instance answers from memory only during its term. One script renews the term and returns every
     * change so far, and the instance applies those before it serves on. One script logs a write and returns the
     * members. The write returns when each of them has acknowledged it, or when the term that each held at the write
     * has ended. So the reader has applied the change, or its term is over and its next renewal brings the change.
     *
     * Clocks and pauses. A member counts 800 ms from when it sent its renewal, and Redis counts 850 ms from when it ran
     * it. So a slow link or a pause only shortens a term, and the two clocks may run 5% apart. A closed connection ends
     * no term, because its instance may still be serving.
     *
     * Without messages. An instance that does not hear its own pings asks for no term. Nobody waits for it, and each of
     * its calls waits for a renewal that was sent after the call began.
     *
     * From Redis. An entry is valid only if its key's fence is there, was set on this very server, and is older than the
     * entry. An invalidation removes or moves the fence. So whatever Redis evicts or loses, the outcome is a miss.
     *
     * When Redis loses the log or the members, or is another server, a new epoch begins. Entries from before it are
     * misses, writes wait out one term for the forgotten members, and a write that was still waiting is made again. So
     * a member whose term was unbroken has missed no write that returned. Any other may have, and treats its copies
     * as it would without Redis.
     *
     * Without Redis there is no such promise. A copy is served for ttl-without-redis after it was last known to be
     * current. See Trust.
     *
     * No deadlock. A change is applied and acknowledged on the connection's own thread, which waits for no load, no
     * transaction and no write.
     */

    /** One cache of the group. Its methods must not block. */
    interface Follower {

        void hear(Change change);

        /**
         * This instance has missed changes up to this time, or is about to miss them.
         *
         * @param mayBeOld whether any of them may be a write that has returned without reaching this instance
         */
        void lostChanges(long until, boolean mayBeOld);
    }

    private record Attempt(long number, long sentAt, Position from, boolean wantsTerm) {}

    public static final Duration RENEW_EVERY = Duration.ofMillis(200);
    public static final Duration TERM = Duration.ofMillis(800);

    /** Renewals overlap. If each ends within this time, an instance always has a term or knows that it is alone. */
    public static final Duration LONGEST_RENEWAL = Duration.ofMillis(550);

    private static final int MOST_UNHEARD_PINGS = 3;
    private static final Duration FOR_EVER = CacheProperties.LONGEST;

    final RecentChanges recent = new RecentChanges();
    final EvictedTags tags = new EvictedTags();
    final Acknowledgements acknowledgements;

    private final ChangeLog log;
    private final Scheduler scheduler;
    private final Map<String, Follower> followers = new ConcurrentHashMap<>();
    private final AtomicBoolean joining = new AtomicBoolean();
    private final CompletableFuture<Boolean> joined = new CompletableFuture<>();

    /** None may overtake the first renewal. The instance would seem to have missed the whole log, and reload all it finds. */
    private final SharedAttempt onDemand = new SharedAttempt(() -> joined.thenCompose(any -> renew()));

    // On this instance's clock, in nanoseconds.
    /** The end of the term, unless a renewal has failed since. */
    private volatile long servesUntil;

    private volatile long aloneUntil;
    private volatile long confirmedAt;
    private long termEnd;

    private volatile Position position = Position.END;
    private volatile long clearsKnownSince;
    private volatile int losses;
    private volatile boolean stopped;
    private Duration longestLife = Duration.ofMinutes(1);
    private Scheduler.Timer timer = () -> {};
    private long attempts;
    private long lastAnswered;
    private long pings;
    private long lastPingHeard = -MOST_UNHEARD_PINGS - 1;

    /** It does not touch the store. */
    public Membership(ChangeLog log, Scheduler scheduler) {
        this.log = log;
        this.scheduler = scheduler;
        this.acknowledgements = new Acknowledgements(scheduler, onDemand::next);
        this.confirmedAt = scheduler.nanoTime() - FOR_EVER.toNanos();
        this.servesUntil = confirmedAt;
        this.aloneUntil = confirmedAt;
        this.termEnd = confirmedAt;
    }

    /** Makes the first contact with the store, or waits until another thread has. */
    public void join() {
        if (!joined.isDone() && !joining.getAndSet(true)) {
            try {
                log.subscribe(new Messages());
                begin();
            } finally {
                joined.complete(true);
            }
        }
        scheduler.join(joined);
    }

    /** Lets its own writes finish. Then it gives up the term and the copies, so that no write need wait for it. */
    public void stop() {
        scheduler.join(acknowledgements.stop());
        synchronized (this) {
            stopped = true;
            timer.cancel();
            servesUntil = scheduler.nanoTime();
            termEnd = servesUntil;
            followers.values().forEach(follower -> follower.lostChanges(0, true));
        }
        if (position.epoch() != 0) {
            scheduler.join(log.leave().handle((left, storeIsAway) -> true));
        }
    }

    /** Undoes {@link #stop}, and catches up with what was missed. */
    public void start() {
        if (stopped) {
            stopped = false;
            acknowledgements.start();
            if (joined.isDone()) {
                begin();
            }
        }
    }

    /** Whether a call that begins now may be answered from memory. This is all that a hit pays. */
    boolean isInTerm(long now) {
        return now - servesUntil < 0;
    }

    /** Whether a renewal has only just failed. One that was sent before a pause of the process does not count. */
    boolean isAlone(long now) {
        return now - aloneUntil < 0;
    }

    /** Returns whether every write that has returned by now is applied here. It may take a round trip to find out. */
    boolean confirm() {
        long now = scheduler.nanoTime();
        return isInTerm(now) || (!isAlone(now) && scheduler.join(onDemand.next()));
    }

    /**
     * Whether every change that the store had logged when it sent a reply is applied here. It may take a round trip.
     *
     * @param logEnd as the reply gives it, or 0
     */
    boolean readUpTo(long logEnd, Duration replyArrived) {
        return (logEnd > 0 && position.index() >= logEnd)
                || confirmedAt - replyArrived.toNanos() > 0
                || scheduler.join(onDemand.next());
    }

    /** The last time at which every write that had returned was applied here. */
    long confirmedAt() {
        return confirmedAt;
    }

    /** Zero until the store has first answered. */
    long epoch() {
        return position.epoch();
    }

    /** See {@link Renewal#clearsKnownSince}. */
    long clearsKnownSince() {
        return clearsKnownSince;
    }

    /** How often this instance may have missed changes. */
    int losses() {
        return losses;
    }

    boolean hasNoStore() {
        return log.isAbsent();
    }

    void follow(String cache, Follower follower) {
        followers.put(cache, follower);
    }

    /** The store is to remember clears for as long as an entry can live. */
    synchronized void keepFor(Duration life) {
        longestLife = Durations.max(longestLife, life);
    }

    private void begin() {
        if (!stopped) {
            scheduler.join(tick());
            synchronized (this) {
                timer = stopped
                        ? timer
                        : scheduler.every(RENEW_EVERY, () -> {
                            var unused = tick();
                        });
            }
        }
    }

    private CompletableFuture<Boolean> tick() {
        long ping;
        synchronized (this) {
            ping = ++pings;
        }
        log.ping(ping);
        return renew();
    }

    /** Ends when the log has been read to its end, and tells whether it could be. */
    private CompletableFuture<Boolean> renew() {
        Attempt attempt;
        Duration life;
        synchronized (this) {
            attempt = new Attempt(++attempts, scheduler.nanoTime(), position, hearsMessages());
            // Only the first attempt may skip the log. If it fails, this instance starts loading without the store.
            position = position.equals(Position.END) ? Position.START : position;
            life = longestLife;
        }
        if (stopped) {
            return CompletableFuture.completedFuture(false);
        }
        Acknowledgements.RenewalSent sent = acknowledgements.sendingRenewal();
        return log.renew(attempt.from(), attempt.wantsTerm(), life)
                .handle((renewal, storeIsAway) -> Optional.ofNullable(renewal))
                .thenCompose(reply -> {
                    if (reply.isEmpty()) {
                        return CompletableFuture.completedFuture(fail(attempt));
                    }
                    boolean isCaughtUp = takeIn(attempt, reply.get());
                    acknowledgements.acknowledged(log.me(), position);
                    acknowledgements.renewed(sent, reply.get());
                    return isCaughtUp ? CompletableFuture.completedFuture(true) : renew();
                });
    }

    /** Returns whether calls may be answered from memory all the same. */
    private synchronized boolean fail(Attempt attempt) {
        boolean isOnItsOwn = log.isAbsent() && !stopped;
        if (attempt.number() > lastAnswered) {
            aloneUntil = attempt.sentAt() + TERM.toNanos();
            servesUntil = scheduler.nanoTime() + (isOnItsOwn ? FOR_EVER.toNanos() : 0);
        }
        return isOnItsOwn;
    }

    /** Returns whether that was the end of the log. The term begins only then. */
    private synchronized boolean takeIn(Attempt attempt, Renewal renewal) {
        if (stopped || attempt.number() < lastAnswered) {
            return false;
        }
        lastAnswered = attempt.number();
        long now = scheduler.nanoTime();
        clearsKnownSince = renewal.clearsKnownSince();
        if (attempt.from().equals(Position.END)) {
            recent.mayHaveMissedSome(now);
        } else if (renewal.reached().epoch() != position.epoch()) {
            lose(renewal.now(), now - termEnd >= 0);
        } else if (position.index() < renewal.firstIndex()) {
            lose(renewal.now(), true);
        }
        long applied = renewal.reached().epoch() == position.epoch() ? position.index() : 0;
        renewal.changes().stream()
                .filter(logged -> logged.index() > applied || logged.index() == Logged.EARLIER)
                .forEach(logged -> apply(logged.cache(), logged.change()));
        position = position.hasReached(renewal.reached()) ? position : renewal.reached();
        if (renewal.isComplete()) {
            termEnd = attempt.wantsTerm() ? attempt.sentAt() + TERM.toNanos() : termEnd;
            confirmedAt = attempt.sentAt();
            aloneUntil = attempt.sentAt();
            servesUntil = termEnd;
        }
        return renewal.isComplete();
    }

    private synchronized void lose(long until, boolean mayBeOld) {
        losses = losses + 1;
        recent.mayHaveMissedSome(scheduler.nanoTime());
        followers.values().forEach(follower -> follower.lostChanges(until, mayBeOld));
    }

    private void apply(String cache, Change change) {
        if (change.key() != null && change.kind() == Change.Kind.TAG_EVICTED) {
            tags.recorded(change.key(), change.at(), scheduler.nanoTime());
            return;
        }
        if (change.key() != null && change.kind().isOfAnInvalidation()) {
            recent.heard(cache, change.key(), scheduler.nanoTime());
        }
        Follower follower = followers.get(cache);
        if (follower != null) {
            follower.hear(change);
        }
    }

    private boolean hearsMessages() {
        return pings - lastPingHeard <= MOST_UNHEARD_PINGS;
    }

    /** Returns false if a change before this one is missing. */
    private synchronized boolean applyInOrder(Position previous, Logged logged) {
        if (position.equals(previous)) {
            apply(logged.cache(), logged.change());
            position = new Position(previous.epoch(), logged.index());
        }
        return position.hasReached(new Position(previous.epoch(), logged.index()));
    }

    private final class Messages implements ChangeLog.Subscriber {

        @Override
        public void changed(Position previous, Logged logged, @Nullable String writer) {
            if (applyInOrder(previous, logged)) {
                acknowledge(writer);
            } else {
                var unused = onDemand.next().thenRun(() -> acknowledge(writer));
            }
        }

        @Override
        public void told(String cache, Change change) {
            apply(cache, change);
        }

        @Override
        public void acknowledged(String member, Position applied) {
            acknowledgements.acknowledged(member, applied);
        }

        @Override
        public void pinged(long number) {
            boolean isNews;
            synchronized (Membership.this) {
                isNews = !hearsMessages();
                lastPingHeard = Math.max(lastPingHeard, number);
                isNews &= hearsMessages();
            }
            if (isNews) {
                var unused = onDemand.next();
            }
        }

        private void acknowledge(@Nullable String writer) {
            if (writer == null) {
                // A renewal leaves our position in the store, where that writer looks for it.
                var unused = onDemand.next();
            } else if (writer.equals(log.me())) {
                acknowledgements.acknowledged(writer, position);
            } else {
                log.acknowledge(writer, position);
            }
        }
    }
}
