package corral.cache.spring;

import java.security.Principal;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** {@link CacheOperations} over HTTP. Like any actuator endpoint, it is served only once the host exposes it. */
@WebEndpoint(id = "corral")
public final class CorralEndpoint {

    private final CacheOperations operations;

    CorralEndpoint(CacheOperations operations) {
        this.operations = operations;
    }

    @ReadOperation
    public Map<String, Object> caches() {
        return Map.of("caches", operations.names());
    }

    @ReadOperation
    public WebEndpointResponse<Object> settings(@Selector String cache) {
        return answer(() -> new WebEndpointResponse<>(operations.settings(cache)));
    }

    @WriteOperation
    @SuppressWarnings("deprecation") // Boot 3.5 does not take JSpecify's annotation to make a parameter optional.
    public WebEndpointResponse<Object> change(
            @Selector String cache,
            SecurityContext security,
            @org.springframework.lang.Nullable String strategy,
            @org.springframework.lang.Nullable String ttl,
            @org.springframework.lang.Nullable String jitter,
            @org.springframework.lang.Nullable String guard) {
        // The actuator drops fields that it does not know, so this is what a misspelt one looks like.
        if (strategy == null && ttl == null && jitter == null && guard == null) {
            return problem(WebEndpointResponse.STATUS_BAD_REQUEST, "Give any of strategy, ttl, jitter and guard.");
        }
        Principal user = security.getPrincipal();
        String who = user == null ? "an anonymous client" : user.getName().replaceAll("\\p{Cntrl}", " ");
        CacheOperations.Switch wanted = new CacheOperations.Switch(strategy, ttl, jitter, guard);
        return answer(() -> new WebEndpointResponse<>(operations.change(cache, who, wanted)));
    }

    @DeleteOperation
    public WebEndpointResponse<Object> invalidateAll(@Selector String cache) {
        return invalidate(cache, CacheOperations.ALL);
    }

    @ReadOperation
    public WebEndpointResponse<Object> inspect(@Selector String cache, @Selector String key) {
        return answer(() -> new WebEndpointResponse<>(operations.inspect(cache, key)));
    }

    @WriteOperation
    public WebEndpointResponse<Object> refresh(@Selector String cache, @Selector String key) {
        return record(() -> operations.refresh(cache, key));
    }

    @DeleteOperation
    public WebEndpointResponse<Object> invalidate(@Selector String cache, @Selector String key) {
        return record(() -> operations.invalidate(cache, key));
    }

    private static WebEndpointResponse<Object> record(BooleanSupplier change) {
        return answer(() -> change.getAsBoolean()
                ? new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT)
                : problem(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE, CacheOperations.NOT_RECORDED));
    }

    private static WebEndpointResponse<Object> answer(Supplier<WebEndpointResponse<Object>> operation) {
        try {
            return operation.get();
        } catch (NoSuchElementException e) {
            return problem(WebEndpointResponse.STATUS_NOT_FOUND, e.getMessage());
        } catch (IllegalArgumentException e) {
            return problem(WebEndpointResponse.STATUS_BAD_REQUEST, e.getMessage());
        }
    }

    private static WebEndpointResponse<Object> problem(int status, @Nullable String detail) {
        return new WebEndpointResponse<>(Map.of("status", status, "detail", String.valueOf(detail)), status);
    }
}
