package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.function.UnaryOperator.identity;

import com.google.common.hash.BloomFilter;
import com.google.common.hash.Funnels;
import corral.cache.Backoff;
import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Guard;
import corral.cache.Scheduler;
import corral.cache.SingleFlight;
import corral.cache.StoreException;
import corral.cache.UnavailableException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Which regions exist, so that an invented name costs neither a query nor a cache entry. A "maybe" is good at
 * any age, because the aggregate has the last word. A "no" needs a recent listing, and only then is one fetched.
 * A listing that had to read every row is followed by a rest, during which it stands in for a recent one.
 */
@Component
class KnownRegions {

    private static final Duration RECENT = Duration.ofSeconds(2);
    private static final double FALSE_POSITIVES = 0.0001;

    private record Listing(List<String> codes, boolean complete, BloomFilter<CharSequence> filter, Duration takenAt) {

        boolean lacks(Region region) {
            // A listing that was cut short proves no absence.
            return complete && !filter.mightContain(region.code());
        }
    }

    private record Rest(Duration from, Duration until) {}

    private final RegionQuery query;
    private final Cache cache;
    private final Guard guard;
    private final Scheduler scheduler;
    private final Duration waitLimit;
    private final SingleFlight<Listing> flight;
    private final Backoff backoff;
    private final Counter filtered;
    private volatile @Nullable Listing latest;
    private volatile @Nullable Rest rest;

    KnownRegions(
            RegionQuery query,
            Cache cache,
            Guard guard,
            Scheduler scheduler,
            CacheProperties properties,
            MeterRegistry meters) {
        this.query = query;
        this.cache = cache;
        this.guard = guard;
        this.scheduler = scheduler;
        this.waitLimit = properties.waitLimit();
        this.flight = new SingleFlight<>(scheduler);
        this.backoff = new Backoff(scheduler, waitLimit);
        this.filtered = Counter.builder("pricing.cache.filtered")
                .description("Requests that the Bloom filter answered with 404")
                .register(meters);
    }

    /**
     * Whether the region did not exist two seconds ago. During a rest, and while Postgres cannot say, a name that
     * the last listing lacks is let by only if the fleet has cached it. If the listing failed, other names get
     * {@link UnavailableException}.
     */
    boolean rulesOut(Region region) {
        Listing known = latest;
        if (known == null) {
            listInBackground();
        }
        try {
            boolean absent = known != null
                    && known.lacks(region)
                    && listing(RECENT).lacks(region)
                    && !(isResting() && isCached(region));
            if (absent) {
                filtered.increment();
            }
            return absent;
        } catch (UnavailableException cannotTell) {
            if (isCached(region)) {
                return false;
            }
            throw cannotTell;
        }
    }

    /**
     * Whether there is nothing to invalidate. A region that has just been removed may still be cached, and one
     * that is only moments old may be about to be, so this asks both servers now, and throws if it cannot tell.
     * During a rest it rules nothing out.
     */
    boolean rulesOutNow(Region region) {
        Listing known = latest;
        return !isResting()
                && (known == null || known.lacks(region))
                && !cache.knows(region.code())
                && listing(Duration.ZERO).lacks(region);
    }

    /** The regions in order, or the last known ones while Postgres cannot say. */
    List<String> codes() {
        try {
            return listing(RECENT).codes();
        } catch (UnavailableException e) {
            Listing known = latest;
            if (known == null) {
                throw e;
            }
            return known.codes();
        }
    }

    private boolean isCached(Region region) {
        try {
            return cache.knows(region.code());
        } catch (StoreException away) {
            return false;
        }
    }

    private Listing listing(Duration maxAge) {
        Listing known = latest;
        if (known != null && scheduler.now().minus(known.takenAt()).compareTo(maxAge) < 0) {
            return known;
        }
        Rest current = rest;
        if (current != null && isResting()) {
            if (known != null && known.takenAt().compareTo(current.from()) >= 0) {
                return known;
            }
            throw new UnavailableException(
                    UnavailableException.Reason.TIMED_OUT, current.until().minus(scheduler.now()), null);
        }
        if (backoff.isFailing()) {
            listInBackground();
            throw new UnavailableException(UnavailableException.Reason.FAILED);
        }
        return flight.join(this::attempt, identity(), waitLimit);
    }

    private void listInBackground() {
        if (!backoff.isPausing() && !isResting()) {
            flight.start(this::attempt);
        }
    }

    private boolean isResting() {
        Rest current = rest;
        return current != null && scheduler.now().compareTo(current.until()) < 0;
    }

    private Listing attempt() {
        return backoff.attempt(() -> guard.call(this::fetch));
    }

    private Listing fetch() {
        Duration takenAt = scheduler.now();
        AtomicReference<Duration> scan = new AtomicReference<>(Duration.ZERO);
        try {
            RegionQuery.Regions regions = query.list(scan::set);
            List<String> codes = regions.codes();
            BloomFilter<CharSequence> filter =
                    BloomFilter.create(Funnels.stringFunnel(UTF_8), Math.max(1000, codes.size()), FALSE_POSITIVES);
            codes.forEach(filter::put);
            Listing listing = new Listing(codes, regions.complete(), filter, takenAt);
            latest = listing;
            return listing;
        } finally {
            // Only now, or a request could find the rest without its listing, and take the scan to have failed.
            Duration length = requireNonNull(scan.get()).multipliedBy(RegionQuery.REST_PER_SCAN);
            if (length.compareTo(RECENT) > 0) {
                rest = new Rest(takenAt, scheduler.now().plus(length));
            }
        }
    }
}
