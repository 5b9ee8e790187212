package corral.host;

import corral.cache.annotation.CacheEntry;
import corral.cache.annotation.CacheEvictTags;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Mono;

/** Methods with tags and TTLs. Each is given what it is to return, and so shows whether it ran. */
class Menus {

    record Token(String name, Instant expiresAt, String owner) {}

    @Cacheable(cacheNames = "menus", key = "#p0 + #p1")
    @CacheEntry(tags = "{'tenant:' + #p0, 'menu:' + #p1}")
    public String menu(String tenant, long id, Supplier<String> method) {
        return method.get();
    }

    @Cacheable(cacheNames = "logos", key = "#p0")
    @CacheEntry(tags = "'tenant:' + #p0")
    public Mono<String> logo(String tenant, String ifItRuns) {
        return Mono.just(ifItRuns);
    }

    @CachePut(cacheNames = "menus", key = "#p0 + #p1")
    @CacheEntry(tags = "{'tenant:' + #p0, 'menu:' + #p1}")
    public String save(String tenant, long id, Supplier<String> method) {
        return method.get();
    }

    @Cacheable(cacheNames = "any", key = "#p0")
    @CacheEntry(tags = "#p1", ttl = "#p2")
    public String any(String key, Object tags, Object ttl, String ifItRuns) {
        return ifItRuns;
    }

    @CachePut(cacheNames = "any", key = "#p0")
    @CacheEntry(tags = "#p1", ttl = "#p2")
    public String putAny(String key, Object tags, Object ttl, String value) {
        return value;
    }

    @Cacheable(cacheNames = "tokens", key = "#p0", sync = true)
    @CacheEntry(ttl = "#result.expiresAt", tags = "#result.owner")
    public Token token(String client, Supplier<Token> method) {
        return method.get();
    }

    @Cacheable(cacheNames = "fixed", key = "#p0")
    @CacheEntry(ttl = "${menus.ttl:30 s}")
    public String fixed(String key, Supplier<String> method) {
        return method.get();
    }

    @Retention(RetentionPolicy.RUNTIME)
    @CacheEvictTags("'menu:1'")
    @interface EvictsFirstMenu {}

    @EvictsFirstMenu
    @CacheEvictTags("'menu:2'")
    public void evictTwoMenus() {}

    @CacheEvictTags("#result.owner")
    public Token revokeNothing() {
        return null;
    }

    @CacheEvictTags("#p0")
    public void evict(Object tags) {}

    @CacheEvictTags("#result")
    public CompletableFuture<String> evictLater(String tag) {
        return CompletableFuture.supplyAsync(() -> tag);
    }

    @CacheEvictTags(value = "#p0", beforeInvocation = true, condition = "#p1")
    public void evictAndThrow(String tag, boolean really) {
        throw new IllegalStateException("failed");
    }
}
