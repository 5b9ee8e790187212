package corral.prices;

import static corral.prices.RegionListings.RECENT;

import corral.cache.Cache;
import corral.cache.UnavailableException;
import corral.prices.RegionListings.Listing;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import org.springframework.stereotype.Component;

/**
 * Which regions exist, so that an invented name costs neither a query nor a cache entry. A "maybe" is good at
 * any age, because the aggregate has the last word. A "no" needs a recent listing, and only then is one fetched.
 */
@Component
class KnownRegions {

    private final RegionListings listings;
    private final Cache<Body> cache;
    private final Counter filtered;

    KnownRegions(RegionListings listings, Cache<Body> cache, MeterRegistry meters) {
        this.listings = listings;
        this.cache = cache;
        this.filtered = Counter.builder("pricing.cache.filtered")
                .description("Requests that the Bloom filter answered with 404")
                .register(meters);
    }

    /**
     * Whether the region did not exist two seconds ago. While listings rest, and while Postgres cannot say, a name
     * that the last listing lacks is let by only if the fleet has cached it. If the listing failed, other names get
     * {@link UnavailableException}.
     */
    boolean rulesOut(Region region) {
        Listing known = listings.latest();
        if (known == null) {
            listings.listInBackground();
        }
        try {
            boolean absent = known != null
                    && known.lacks(region)
                    && listings.youngerThan(RECENT).lacks(region)
                    && !(listings.isResting() && holdsAnything(cache.inspect(region.code())));
            if (absent) {
                filtered.increment();
            }
            return absent;
        } catch (UnavailableException cannotTell) {
            if (holdsAnything(cache.inspect(region.code()))) {
                return false;
            }
            throw cannotTell;
        }
    }

    /**
     * Whether there is nothing to invalidate or refresh. A region that has just been removed may still be cached,
     * and one that is only moments old may be about to be, so this asks both servers now. It throws if Postgres
     * cannot say, and rules nothing out if Redis cannot.
     */
    boolean rulesOutNow(Region region) {
        Listing known = listings.latest();
        if (listings.isResting() || (known != null && !known.lacks(region))) {
            return false;
        }
        Cache.Inspection found = cache.inspect(region.code());
        return found.redisAnswered()
                && !holdsAnything(found)
                && listings.youngerThan(Duration.ZERO).lacks(region);
    }

    /** The regions in order, or the last known ones while Postgres cannot say. */
    List<String> codes() {
        try {
            return listings.youngerThan(RECENT).codes();
        } catch (UnavailableException e) {
            Listing known = listings.latest();
            if (known == null) {
                throw e;
            }
            return known.codes();
        }
    }

    private static boolean holdsAnything(Cache.Inspection found) {
        return found.near() != null
                || found.shared() != null
                || found.loadingHere()
                || found.leased()
                || found.invalidatedLately();
    }
}
