package corral.prices;

import static java.nio.charset.StandardCharsets.UTF_8;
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
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/**
 * Which regions exist, so that an invented name costs neither a query nor a cache entry. A "maybe" is good at
 * any age, because the aggregate has the last word. A "no" needs a recent listing, and only then is one fetched.
 */
@Component
class KnownRegions {

    private static final Duration RECENT = Duration.ofSeconds(2);
    private static final int MAX_REGIONS = 100_000;
    private static final double FALSE_POSITIVES = 0.0001;

    private record Listing(List<String> codes, BloomFilter<CharSequence> filter, Duration takenAt) {

        boolean lacks(Region region) {
            // A listing that was cut short proves no absence.
            return codes.size() < MAX_REGIONS && !filter.mightContain(region.code());
        }
    }

    private final JdbcClient jdbc;
    private final Cache cache;
    private final Guard guard;
    private final Scheduler scheduler;
    private final Duration waitLimit;
    private final SingleFlight<Listing> flight;
    private final Backoff backoff;
    private final Counter filtered;
    private volatile @Nullable Listing latest;

    KnownRegions(
            JdbcClient jdbc,
            Cache cache,
            Guard guard,
            Scheduler scheduler,
            CacheProperties properties,
            MeterRegistry meters) {
        this.jdbc = jdbc;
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
     * Whether the region did not exist two seconds ago. While Postgres cannot say, a name that the last listing
     * lacks is let by only if the fleet has cached it, and otherwise gets {@link UnavailableException}.
     */
    boolean rulesOut(Region region) {
        Listing known = latest;
        if (known == null) {
            listInBackground();
        }
        try {
            boolean absent =
                    known != null && known.lacks(region) && listing(RECENT).lacks(region);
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
     */
    boolean rulesOutNow(Region region) {
        Listing known = latest;
        return (known == null || known.lacks(region))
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
        if (backoff.isFailing()) {
            listInBackground();
            throw new UnavailableException(UnavailableException.Reason.FAILED);
        }
        return flight.join(this::attempt, identity(), waitLimit);
    }

    private void listInBackground() {
        if (!backoff.isPausing()) {
            flight.start(this::attempt);
        }
    }

    private Listing attempt() {
        return backoff.attempt(() -> guard.call(this::fetch));
    }

    private Listing fetch() {
        Duration takenAt = scheduler.now();
        List<String> codes = jdbc.sql("""
                        SELECT region FROM (SELECT DISTINCT region::text FROM products) AS known
                        WHERE region ~ ? ORDER BY region LIMIT ?""")
                .params(Region.PATTERN, MAX_REGIONS)
                .query((row, number) -> row.getString(1))
                .list();
        BloomFilter<CharSequence> filter =
                BloomFilter.create(Funnels.stringFunnel(UTF_8), Math.max(1000, codes.size()), FALSE_POSITIVES);
        codes.forEach(filter::put);
        Listing listing = new Listing(codes, filter, takenAt);
        latest = listing;
        return listing;
    }
}
