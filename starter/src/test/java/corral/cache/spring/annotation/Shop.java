package corral.cache.spring.annotation;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A service that knows nothing of Corral. */
class Shop {

    static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    /** Where a method ran. */
    record Sighting(int price, boolean inTransaction, String tenant, String thread) {}

    /** An argument that its caller may go on to change. */
    static final class Filter {
        public volatile String id;
    }

    private final JdbcTemplate jdbc;
    private final Queries queries;
    private final ObjectProvider<Shop> self;

    Shop(JdbcTemplate jdbc, Queries queries, ObjectProvider<Shop> self) {
        this.jdbc = jdbc;
        this.queries = queries;
        this.self = self;
    }

    @Cacheable("prices")
    public Integer price(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable(cacheNames = "prices", sync = true)
    public Integer syncPrice(String id) {
        return queries.price(jdbc, id);
    }

    @Transactional
    @Cacheable("prices")
    public Integer priceInTransaction(String id) {
        return queries.price(jdbc, id);
    }

    @Transactional(readOnly = true)
    @Cacheable("prices")
    public Integer priceInReadOnlyTransaction(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable({"prices", "backup"})
    public Integer priceInTwoCaches(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable("backup")
    public Integer backupPrice(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable(cacheNames = "prices", key = "#id", condition = "!#force")
    @CachePut(cacheNames = "prices", key = "#id", condition = "#force")
    public Integer priceOrForce(String id, boolean force) {
        return queries.price(jdbc, id);
    }

    @Cacheable(cacheNames = "prices", unless = "#result == 100")
    public Integer priceUnlessHundred(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable("brief")
    public Integer briefPrice(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable("sturdy")
    public Integer sturdyPrice(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable("narrow")
    public Integer narrowPrice(String id) {
        return queries.price(jdbc, id);
    }

    @Transactional
    @Cacheable("narrow")
    public Integer narrowTotalInTransaction(String id, String other) {
        return narrowTotal(id, other);
    }

    @Cacheable("narrow")
    public Mono<Integer> narrowMono(String id, String other) {
        return Mono.delay(Duration.ZERO)
                .flatMap(onAnotherThread -> other == null
                        ? Mono.just(100)
                        : self.getObject().narrowMono(other, null).map(price -> price + 100));
    }

    @Cacheable("narrow")
    public Integer narrowTotal(String id, String other) {
        return self.getObject().narrowPrice(id) + self.getObject().narrowPrice(other);
    }

    @Transactional
    @CacheEvict(cacheNames = "prices", key = "#id")
    public void change(String id, int price) {
        update(id, price);
    }

    @Transactional
    @CachePut(cacheNames = "prices", key = "#id")
    public Integer save(String id, int price) {
        update(id, price);
        return price;
    }

    @CachePut(cacheNames = "prices", key = "#id")
    public Integer saveThen(String id, int price, Runnable meanwhile) {
        update(id, price);
        meanwhile.run();
        return price;
    }

    /** It only reads the row. */
    @CachePut(cacheNames = "prices", key = "#id")
    public Integer reload(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable(cacheNames = "narrow", unless = "#result.noSuchProperty")
    public Integer brokenUnless(String id) {
        return 100;
    }

    @Cacheable(cacheNames = "timed", key = "#id")
    public String timed(String id, Supplier<String> value) {
        return value.get();
    }

    @Cacheable(cacheNames = "things", key = "#key")
    public Object sameThing(Object key, Supplier<?> value) {
        return value.get();
    }

    @Cacheable(cacheNames = "later", key = "#filter.id")
    public Mono<String> filtered(Filter filter) {
        return Mono.fromCallable(() -> "for " + filter.id);
    }

    @Cacheable(cacheNames = "later", key = "#id", unless = "true")
    public Mono<Integer> neverKept(String id) {
        return Mono.just(100);
    }

    @Cacheable(cacheNames = "remote", key = "#id")
    public Mono<String> remote(String id, Mono<String> reply) {
        return reply;
    }

    @CacheEvict("prices")
    public void evict(String id) {}

    @CacheEvict(cacheNames = "prices", allEntries = true)
    public void evictAll() {}

    /** Returns whatever the test gives it, so that any value and any key can be tried. */
    @Cacheable(cacheNames = "things", key = "#key")
    public Object thing(Object key, Supplier<?> value) {
        return value.get();
    }

    @Cacheable("things")
    public List<Integer> priceList(String id) {
        return List.of(queries.price(jdbc, id));
    }

    @Cacheable("things")
    public String pair(String left, String right) {
        return left + "|" + right;
    }

    @Cacheable("things")
    public String checked(String id) throws IOException {
        throw new IOException(id);
    }

    @Transactional
    @Cacheable(cacheNames = "prices", key = "#id")
    public Integer around(String id, Supplier<Integer> body) {
        return body.get();
    }

    @Transactional(readOnly = true)
    @Cacheable("reports")
    public Sighting report(String id) {
        return new Sighting(
                queries.price(jdbc, id),
                TransactionSynchronizationManager.isActualTransactionActive(),
                TENANT.get(),
                Thread.currentThread().getName());
    }

    @Cacheable(cacheNames = "reports", key = "#id + ' in ' + #root.target.language()")
    public String greeting(String id) {
        queries.price(jdbc, id);
        return "hello in " + language();
    }

    public String language() {
        return LocaleContextHolder.getLocale().getLanguage();
    }

    /** An aspect outside the cache doubles the result. */
    @Cacheable("reports")
    public Integer doubled(String id) {
        return queries.price(jdbc, id);
    }

    @Cacheable("reports")
    public Mono<Integer> monoReport(String id) {
        return Mono.fromCallable(() -> queries.price(jdbc, id));
    }

    @Cacheable("later")
    public CompletableFuture<Integer> future(String id) {
        return CompletableFuture.supplyAsync(() -> queries.price(jdbc, id), Fleet.THREADS);
    }

    @Cacheable("later")
    public Mono<Integer> mono(String id) {
        return Mono.fromCallable(() -> queries.price(jdbc, id)).subscribeOn(Schedulers.fromExecutor(Fleet.THREADS));
    }

    @Cacheable(cacheNames = "later", sync = true)
    public Mono<Integer> syncMono(String id) {
        return Mono.fromCallable(() -> queries.price(jdbc, id));
    }

    @Cacheable("later")
    public Flux<Integer> flux(String id) {
        return Mono.fromCallable(() -> queries.price(jdbc, id)).flatMapMany(price -> Flux.just(price, price));
    }

    @Cacheable(cacheNames = "later", key = "#id")
    public Flux<Object> stream(String id, Flux<Object> elements) {
        return elements;
    }

    @CacheEvict(cacheNames = "later", key = "#id")
    public Mono<Integer> changeLater(String id, int price) {
        return Mono.fromCallable(() -> update(id, price));
    }

    @CachePut(cacheNames = "later", key = "#id")
    public Mono<Integer> putLater(String id, int price) {
        return Mono.just(price);
    }

    private int update(String id, int price) {
        return jdbc.update("UPDATE item SET price = ? WHERE id = ?", price, id);
    }
}
