package corral.cache.spring.annotation;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The annotations in many shapes. Each run gives a value that no other run gives, so a result shows its origin. */
@CacheConfig(cacheNames = "one")
class Catalogue {

    public record Sku(String id, int n) {}

    /** A mutable key. */
    public static final class Filter {
        public String id;

        @Override
        public boolean equals(Object other) {
            return other instanceof Filter that && id.equals(that.id);
        }

        @Override
        public int hashCode() {
            return id.hashCode();
        }
    }

    private int runs;
    private int turns;

    public int runs() {
        return runs;
    }

    public void startOver() {
        runs = 0;
        turns = 0;
    }

    /** Each evaluation of an expression that calls this changes the later ones. */
    public int nextTurn() {
        return turns++ % 3;
    }

    @Cacheable
    public String plain(String id) {
        return run(id);
    }

    @Cacheable(sync = true)
    public String sync(String id) {
        return run(id);
    }

    @Cacheable
    public String noArguments() {
        return run("");
    }

    @Cacheable
    public String twoArguments(String id, int n) {
        return run(id);
    }

    @Cacheable
    public String varargs(String... ids) {
        return run("");
    }

    @Cacheable(key = "#id")
    public String named(int n, String id) {
        return run(id);
    }

    @Cacheable(key = "#p1")
    public String numbered(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#id + #n")
    public String computed(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#id + ':' + #n", condition = "#n >= 1 and #id.length() < 3")
    public String computedIf(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#root.methodName + method.name + targetClass.simpleName + caches.size() + args[0] + #a0")
    public String ofRoot(String id) {
        return run(id);
    }

    @Cacheable(key = "'turn ' + target.nextTurn()", condition = "target.nextTurn() != 1")
    public String evaluatedOnce(String id) {
        return run(id);
    }

    @Cacheable(key = "{#n = #n + 1, #n, @byLength != null, T(Math).max(#p1, 1), new String(#id), #result}.toString()")
    public String elaborate(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#n == 0 ? null : #sku.id")
    public String sometimesNullKey(Sku sku, int n) {
        return run("");
    }

    @Cacheable("objects")
    public String byRecord(Sku sku) {
        return run(sku.id());
    }

    @Cacheable("objects")
    public String byBean(Filter filter) {
        return run(filter.id);
    }

    @Cacheable("objects")
    public String byDate(LocalDate day) {
        return run(day.toString());
    }

    @CacheEvict("objects")
    public void evictRecord(Sku sku) {}

    @CachePut("objects")
    public String putBean(Filter filter) {
        return run(filter.id);
    }

    @Cacheable("lists")
    public List<Sku> list(String id) {
        return new ArrayList<>(List.of(new Sku(run(id), 1)));
    }

    @Cacheable(key = "#id + #n", condition = "#n > 0")
    public CompletionStage<String> stage(String id, int n) {
        return future(id);
    }

    @Cacheable(keyGenerator = "byLength")
    public String generated(String id) {
        return run(id);
    }

    @Cacheable(key = "#id", condition = "#n > 0")
    public String conditional(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#id", unless = "#result == null or #n == 0")
    public String vetoed(String id, int n) {
        return run(id);
    }

    @Cacheable
    public Optional<String> optional(String id) {
        return Optional.ofNullable(run(id));
    }

    @Cacheable({"one", "two"})
    public String both(String id) {
        return run(id);
    }

    @Cacheable("two")
    public String second(String id) {
        return run(id);
    }

    @Caching(
            cacheable = {
                @Cacheable(cacheNames = "two", key = "#id", condition = "#n != 1"),
                @Cacheable(key = "#n", unless = "#n == 2")
            })
    public String twoKeys(String id, int n) {
        return run(id);
    }

    @CachePut
    public String put(String id) {
        return run(id);
    }

    @CachePut(
            cacheNames = {"one", "two"},
            key = "#id",
            condition = "#result != null",
            unless = "#n == 0")
    public String putSome(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#id", condition = "#n != 0")
    @CachePut(key = "#id", condition = "#n != 1")
    public String readOrPut(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#id")
    @CachePut(cacheNames = "two", key = "#id", condition = "#n > 0 and #result != null")
    public String readAndPut(String id, int n) {
        return run(id);
    }

    @Cacheable(key = "#id")
    @CacheEvict(cacheNames = "two", key = "#id", condition = "#result != null")
    public String readAndEvict(String id) {
        return run(id);
    }

    @Cacheable(key = "#id")
    @CacheEvict(key = "#id", condition = "#n == 0", beforeInvocation = true)
    public String evictAndRead(String id, int n) {
        return run(id);
    }

    @CacheEvict
    public void evict(String id) {
        run(id);
    }

    @CacheEvict(
            cacheNames = {"one", "two"},
            beforeInvocation = true)
    public void evictFirst(String id) {
        run(id);
    }

    @CacheEvict(allEntries = true, condition = "#n == 0")
    public void clear(String id, int n) {
        run(id);
    }

    @Cacheable
    public CompletableFuture<String> future(String id) {
        return Mono.fromCallable(() -> run(id)).toFuture();
    }

    @Cacheable(key = "#id", unless = "#n == 0")
    public Mono<String> mono(String id, int n) {
        return Mono.fromCallable(() -> run(id));
    }

    @Cacheable("many")
    public Flux<String> flux(String id) {
        return Mono.fromCallable(() -> run(id)).flatMapMany(value -> Flux.just(value, id));
    }

    @CachePut
    public Mono<String> monoPut(String id) {
        return Mono.fromCallable(() -> run(id));
    }

    @CacheEvict({"one", "many"})
    public CompletableFuture<String> futureEvict(String id) {
        return Mono.fromCallable(() -> run(id)).toFuture();
    }

    private String run(String id) {
        runs++;
        if (runs % 11 == 0) {
            throw new IllegalStateException("run " + runs);
        }
        return runs % 7 == 0 ? null : id + " from run " + runs;
    }
}
