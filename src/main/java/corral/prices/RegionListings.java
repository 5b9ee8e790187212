package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import corral.cache.Scheduler;
import corral.cache.UnavailableException;
import corral.cache.UnavailableException.Reason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.stereotype.Component;

/**
 * Lists the regions on demand, one listing at a time. A listing that failed is followed by a pause. One that had to
 * read every row is followed by a rest, during which it stands in for a recent one.
 */
@Component
class RegionListings {

    static final Duration RECENT = Duration.ofSeconds(2);

    private static final Logger log = LoggerFactory.getLogger(RegionListings.class);
    private static final double FALSE_POSITIVES = 0.0001;

    record Listing(List<String> codes, boolean complete, BloomFilter<CharSequence> filter, Duration takenAt) {

        boolean lacks(Region region) {
            // A listing that was cut short proves no absence.
            return complete && !filter.mightContain(region.code());
        }
    }

    /** How the last attempt ended. */
    private record Attempt(boolean failed, Duration endedAt, Duration rest) {}

    private final RegionQuery query;
    private final Scheduler scheduler;
    private final Duration waitLimit;
    private volatile @Nullable Listing latest;
    private volatile @Nullable Attempt last;
    private CompletableFuture<Boolean> running = CompletableFuture.completedFuture(true);

    RegionListings(RegionQuery query, Scheduler scheduler, PricingSettings settings) {
        this.query = query;
        this.scheduler = scheduler;
        this.waitLimit = settings.cache().waitLimit();
    }

    @Nullable
    Listing latest() {
        return latest;
    }

    /** A listing that is younger than this, or {@link UnavailableException}. */
    Listing youngerThan(Duration maxAge) {
        Attempt attempt = last;
        Listing known = latest;
        if (known != null && scheduler.now().minus(known.takenAt()).compareTo(maxAge) < 0) {
            return known;
        }
        if (attempt != null && isResting()) {
            if (known != null && !attempt.failed()) {
                return known;
            }
            throw new UnavailableException(Reason.TIMED_OUT, attempt.rest().minus(since(attempt)), null);
        }
        // After a failure nobody waits for the next attempt, which may well hang too.
        if (attempt != null && attempt.failed() && since(attempt).compareTo(RECENT.plus(waitLimit)) < 0) {
            listInBackground();
            throw new UnavailableException(Reason.FAILED);
        }
        CompletableFuture<Boolean> listed = start();
        if (!scheduler.await(listed, waitLimit)) {
            throw new UnavailableException(Reason.TIMED_OUT);
        }
        if (!listed.join()) {
            throw new UnavailableException(Reason.FAILED);
        }
        return requireNonNull(latest);
    }

    void listInBackground() {
        Attempt attempt = last;
        if (attempt == null || (since(attempt).compareTo(RECENT) >= 0 && !isResting())) {
            var unused = start();
        }
    }

    boolean isResting() {
        Attempt attempt = last;
        return attempt != null && since(attempt).compareTo(attempt.rest()) < 0;
    }

    /** Starts a listing unless one is running. The result tells whether it succeeded. */
    private synchronized CompletableFuture<Boolean> start() {
        if (running.isDone()) {
            CompletableFuture<Boolean> listed = new CompletableFuture<>();
            running = scheduler.tryRun(() -> list(listed)) ? listed : CompletableFuture.completedFuture(false);
        }
        return running;
    }

    private void list(CompletableFuture<Boolean> listed) {
        Duration takenAt = scheduler.now();
        AtomicReference<Duration> scan = new AtomicReference<>(Duration.ZERO);
        boolean failed = true;
        try {
            RegionQuery.Regions regions = query.list(scan::set);
            List<String> codes = regions.codes();
            BloomFilter<CharSequence> filter =
                    BloomFilter.create(Funnels.stringFunnel(UTF_8), Math.max(1000, codes.size()), FALSE_POSITIVES);
            codes.forEach(filter::put);
            latest = new Listing(codes, regions.complete(), filter, takenAt);
            failed = false;
        } catch (RuntimeException e) {
            Attempt before = last;
            if (before == null || !before.failed()) {
                log.warn(
                        "The regions cannot be listed: {}",
                        NestedExceptionUtils.getMostSpecificCause(e).toString());
            }
        } finally {
            Duration rest = requireNonNull(scan.get()).multipliedBy(RegionQuery.REST_PER_SCAN);
            last = new Attempt(failed, scheduler.now(), rest.compareTo(RECENT) > 0 ? rest : Duration.ZERO);
            listed.complete(!failed);
        }
    }

    private Duration since(Attempt attempt) {
        return scheduler.now().minus(attempt.endedAt());
    }
}
