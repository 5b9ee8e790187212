package corral.cache.internal;

import corral.cache.Scheduler;
import corral.cache.internal.ChangeLog.Member;
import corral.cache.internal.ChangeLog.Position;
import corral.cache.internal.ChangeLog.Receipt;
import corral.cache.internal.ChangeLog.Renewal;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * This instance's writes, each waiting until no member can serve the value that it replaced. Usually every member
 * acknowledges by message. If that takes a while, renewals show how far each has got, and whose term has ended.
 */
final class Acknowledgements {

    /** A renewal says something only of the writes that were logged before it was sent. */
    record RenewalSent(long writesBefore) {}

    private record Write(long number, Receipt receipt, CompletableFuture<Boolean> reachedAll) {}

    private static final Duration RENEW_EVERY = Duration.ofMillis(10);

    /** Longer than any term. A write is still waiting then only if the store does not answer. */
    private static final Duration LONGEST_WAIT = Duration.ofMillis(900);

    /** Far more than any fleet. */
    private static final int MAX_MEMBERS = 10_000;

    private final Scheduler scheduler;
    private final Supplier<CompletableFuture<Boolean>> renew;

    /** The oldest first. Each has a caller who waits for it, and leaves within about a second. */
    private final Deque<Write> writes = new ArrayDeque<>();

    private final Map<String, Position> applied = new HashMap<>();
    private long count;
    private boolean stopped;
    private boolean renewalIsDue;
    private RenewalSent lastSent = new RenewalSent(0);
    private @Nullable Renewal lastRenewal;

    Acknowledgements(Scheduler scheduler, Supplier<CompletableFuture<Boolean>> renew) {
        this.scheduler = scheduler;
        this.renew = renew;
    }

    /** Gives false if the store may have lost the write, or went away before all members were known to have it. */
    CompletableFuture<Boolean> await(Receipt receipt) {
        Write write;
        synchronized (this) {
            if (stopped) {
                return CompletableFuture.completedFuture(false);
            }
            write = new Write(++count, receipt, new CompletableFuture<>());
            writes.add(write);
        }
        settle();
        if (!write.reachedAll().isDone()) {
            Scheduler.Timer deadline = scheduler.after(LONGEST_WAIT, () -> {
                var unused = renew.get().thenRun(() -> giveUp(write));
            });
            var unused = write.reachedAll().thenRun(deadline::cancel);
            renewSoon();
        }
        return write.reachedAll();
    }

    void acknowledged(String member, Position position) {
        synchronized (this) {
            if (applied.size() < MAX_MEMBERS) {
                applied.merge(member, position, (old, told) -> old.hasReached(told) ? old : told);
            }
        }
        settle();
    }

    synchronized RenewalSent sendingRenewal() {
        return new RenewalSent(count);
    }

    void renewed(RenewalSent sent, Renewal renewal) {
        synchronized (this) {
            lastSent = sent;
            lastRenewal = renewal;
            if (writes.isEmpty()) {
                applied.keySet().retainAll(renewal.members().keySet());
            }
        }
        settle();
    }

    /** Ends when the writes that are waiting now have. Later ones give false at once, until {@link #start}. */
    synchronized CompletableFuture<?> stop() {
        stopped = true;
        return CompletableFuture.allOf(writes.stream().map(Write::reachedAll).toArray(CompletableFuture<?>[]::new));
    }

    synchronized void start() {
        stopped = false;
    }

    private void giveUp(Write write) {
        synchronized (this) {
            writes.remove(write);
        }
        write.reachedAll().complete(false);
        settle();
    }

    /** A later write waits for the same members and a later place in the log, so only the oldest is looked at. */
    private void settle() {
        while (true) {
            Write oldest;
            boolean reachedAll;
            synchronized (this) {
                oldest = writes.peek();
                reachedAll = oldest != null && hasReachedAll(oldest);
                if (oldest == null || !(reachedAll || mayBeLost(oldest))) {
                    return;
                }
                writes.remove();
            }
            oldest.reachedAll().complete(reachedAll);
        }
    }

    private boolean hasReachedAll(Write write) {
        Position position = write.receipt().position();
        Renewal later = mayBeLost(write) ? null : renewalAfter(write);
        for (Map.Entry<String, Member> atWrite : write.receipt().members().entrySet()) {
            Position told = applied.get(atWrite.getKey());
            if (told != null && told.hasReached(position)) {
                continue;
            }
            if (later == null) {
                return false;
            }
            // A member that is no longer listed has left, or its term has ended.
            Member now = later.members().get(atWrite.getKey());
            if (now != null
                    && now.index() < position.index()
                    && later.now() < atWrite.getValue().termEnd()) {
                return false;
            }
        }
        return true;
    }

    private boolean mayBeLost(Write write) {
        Renewal later = renewalAfter(write);
        return later != null
                && later.reached().epoch() != write.receipt().position().epoch();
    }

    private @Nullable Renewal renewalAfter(Write write) {
        return write.number() <= lastSent.writesBefore() ? lastRenewal : null;
    }

    private void renewSoon() {
        Write oldest;
        synchronized (this) {
            oldest = writes.peek();
            if (renewalIsDue || oldest == null) {
                return;
            }
            renewalIsDue = true;
        }
        scheduler.after(RENEW_EVERY, () -> {
            synchronized (this) {
                renewalIsDue = false;
            }
            if (!oldest.reachedAll().isDone()) {
                var unused = renew.get();
            }
            renewSoon();
        });
    }
}
