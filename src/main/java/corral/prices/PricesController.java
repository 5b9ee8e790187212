package corral.prices;

import corral.cache.Cache;
import corral.cache.Result;
import io.swagger.v3.oas.annotations.Parameter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.CacheControl;
import org.springframework.http.ETag;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
class PricesController {

    record Regions(List<String> regions) {}

    private final Cache<Body> cache;
    private final Cache.Loader<Body> query;
    private final KnownRegions regions;

    PricesController(Cache<Body> cache, Cache.Loader<Body> query, KnownRegions regions) {
        this.cache = cache;
        this.query = query;
        this.regions = regions;
    }

    @PricesApi.ListRegions
    @GetMapping("/prices")
    ResponseEntity<Regions> regions() {
        return ResponseEntity.ok()
                .cacheControl(CacheControl.noCache())
                .contentType(MediaType.APPLICATION_JSON)
                .body(new Regions(regions.codes()));
    }

    /** Writes to the response itself: the body is ready, so there is nothing to negotiate or convert. */
    @PricesApi.GetPrices
    @GetMapping("/prices/{region}")
    void prices(
            @Parameter(description = "1 to 64 letters, digits, - or _, in any case", example = "eu")
                    @PathVariable("region")
                    String code,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        Region region = new Region(code);
        if (regions.rulesOut(region)) {
            throw region.notFound();
        }
        Result<Body> result = cache.fetch(region.code(), query);
        Body body = result.value();
        if (body == null) {
            throw region.notFound();
        }
        boolean notModified = clientHas(body, request.getHeader(HttpHeaders.IF_NONE_MATCH));
        response.setHeader(HttpHeaders.AGE, CacheHeaders.age(result));
        response.setHeader(HttpHeaders.CACHE_CONTROL, CacheHeaders.cacheControl(result));
        response.setHeader("X-Accel-Expires", CacheHeaders.nginxExpiry(result, notModified));
        response.setHeader("Cache-Status", CacheHeaders.cacheStatus(result));
        response.setHeader(HttpHeaders.ETAG, '"' + body.tag() + '"');
        if (notModified) {
            response.setStatus(HttpServletResponse.SC_NOT_MODIFIED);
            return;
        }
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        response.setContentLength(body.size());
        body.writeTo(response.getOutputStream());
    }

    private static boolean clientHas(Body body, @Nullable String ifNoneMatch) {
        return ifNoneMatch != null
                && ETag.parse(ifNoneMatch).stream()
                        .anyMatch(tag -> tag.isWildcard() || tag.tag().equals(body.tag()));
    }
}
