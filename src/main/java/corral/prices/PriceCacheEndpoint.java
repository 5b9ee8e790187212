package corral.prices;

import static corral.cache.spring.CacheOperations.ALL;
import static corral.prices.PriceCache.NAME;

import corral.cache.spring.CacheOperations;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Component;
import org.springframework.web.ErrorResponseException;

/** The starter's operations for the price cache, with regions for keys. */
@Component
@Endpoint(id = "pricecache")
class PriceCacheEndpoint {

    private final CacheOperations operations;
    private final KnownRegions regions;

    PriceCacheEndpoint(CacheOperations operations, KnownRegions regions) {
        this.operations = operations;
        this.regions = regions;
    }

    @ReadOperation
    CacheOperations.Settings show() {
        return operations.settings(NAME);
    }

    @WriteOperation
    CacheOperations.Settings change(
            @Nullable String strategy, @Nullable String ttl, @Nullable String jitter, @Nullable String guard) {
        return operations.change(NAME, SwitchLog.who(), new CacheOperations.Switch(strategy, ttl, jitter, guard));
    }

    @ReadOperation
    CacheOperations.Key inspect(@Selector String region) {
        return operations.inspect(NAME, new Region(region).code());
    }

    @WriteOperation
    void refresh(@Selector String region) {
        requireRecorded(operations.refresh(NAME, keyOf(region)));
    }

    @DeleteOperation
    void invalidate(@Selector String region) {
        requireRecorded(operations.invalidate(NAME, keyOf(region)));
    }

    @DeleteOperation
    void invalidateAll() {
        invalidate(ALL);
    }

    private String keyOf(String text) {
        if (text.strip().equals(ALL)) {
            return ALL;
        }
        Region region = new Region(text);
        if (regions.rulesOutNow(region)) {
            throw region.notFound();
        }
        return region.code();
    }

    private static void requireRecorded(boolean recorded) {
        if (!recorded) {
            ErrorResponseException refusal = new ErrorResponseException(HttpStatus.SERVICE_UNAVAILABLE);
            refusal.setDetail(CacheOperations.NOT_RECORDED);
            refusal.getHeaders().set(HttpHeaders.RETRY_AFTER, "1");
            throw refusal;
        }
    }
}
