package corral.cache;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * All that this instance knows about one key. The monitor makes "is it still valid? then keep it" atomic
 * against an invalidation. Nothing blocks while holding it, and a hit does not take it.
 */
final class KeyState {

    private final String key;
    private final SingleFlight<Lookup> flight;
    private final Backoff backoff;

    private volatile @Nullable Entry entry;
    private volatile Instant invalidatedAt = Instant.EPOCH;
    private volatile Instant storeTime = Instant.EPOCH;
    private volatile @Nullable Duration lastRead;
    private volatile CompletableFuture<Boolean> news = new CompletableFuture<>();

    KeyState(String key, Scheduler scheduler, Duration waitLimit) {
        this.key = key;
        this.flight = new SingleFlight<>(scheduler);
        this.backoff = new Backoff(scheduler, waitLimit);
    }

    String key() {
        return key;
    }

    SingleFlight<Lookup> flight() {
        return flight;
    }

    Backoff backoff() {
        return backoff;
    }

    Optional<Entry> entry() {
        return Optional.ofNullable(entry);
    }

    /** Keeps the entry, unless it was invalidated or a younger one is here. */
    synchronized boolean keep(Entry candidate) {
        Entry kept = entry;
        if (!isValid(candidate) || (kept != null && kept.bornAt().compareTo(candidate.bornAt()) > 0)) {
            return false;
        }
        entry = candidate;
        return true;
    }

    boolean isValid(Entry candidate) {
        return candidate.stored().stamp().isAfter(invalidatedAt);
    }

    /** Takes note of an invalidation. Hearing of it twice, or out of order, does no harm. */
    synchronized void invalidate(Instant at) {
        if (at.isAfter(invalidatedAt)) {
            invalidatedAt = at;
            entry = null;
            flight.detach();
        }
    }

    void sawStoreTime(Instant now) {
        storeTime = now;
    }

    /** The stamp for a query that starts now: after every invalidation known here, and before any other. */
    Instant stamp() {
        return Comparators.max(storeTime, invalidatedAt.plusNanos(1000));
    }

    /** Whether an invalidation would change anything here. */
    boolean isInUse() {
        return entry != null || flight.isFlying();
    }

    void markRead(Duration now) {
        // Once a second will do, and spares the hit path a contended write.
        Duration before = lastRead;
        if (before == null || before.toSeconds() != now.toSeconds()) {
            lastRead = now;
        }
    }

    boolean wasReadSince(Duration time) {
        Duration read = lastRead;
        return read != null && read.compareTo(time) >= 0;
    }

    void announce() {
        news.complete(true);
    }

    /** Returns at once if there was news since the last wait, so none slips between a read and the wait. */
    void awaitNews(Scheduler scheduler, Duration timeout) {
        if (scheduler.await(news, timeout)) {
            news = new CompletableFuture<>();
        }
    }
}
