package corral.host;

import corral.cache.annotation.CacheEntry;
import corral.cache.annotation.CacheEvictEach;
import corral.cache.annotation.CacheEvictTags;
import corral.cache.annotation.CacheableEach;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.Cacheable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Batch methods over a table in which the negative ids are missing. */
@CacheConfig(cacheNames = "products")
class Products {

    record Product(long id, int version) {}

    /** The database, which all instances share. */
    static final class Table {
        final List<List<Long>> queries = new CopyOnWriteArrayList<>();
        volatile int version;
        volatile Consumer<Collection<Long>> duringQuery = ids -> {};

        Map<Long, Product> select(Collection<Long> ids) {
            queries.add(List.copyOf(ids));
            int seen = version;
            duringQuery.accept(ids);
            return ids.stream().filter(id -> id >= 0).collect(Collectors.toMap(id -> id, id -> new Product(id, seen)));
        }

        List<Long> loaded() {
            return queries.stream().flatMap(List::stream).toList();
        }
    }

    private final Table table;

    Products(Table table) {
        this.table = table;
    }

    @Cacheable
    public Optional<Product> find(long id) {
        return Optional.ofNullable(table.select(List.of(id)).get(id));
    }

    @CacheableEach
    public Map<Long, Product> findAll(Collection<Long> ids) {
        return table.select(ids);
    }

    @CacheableEach(resultId = "#result.id")
    public List<Product> list(Set<Long> ids) {
        return List.copyOf(table.select(ids).values());
    }

    @CacheableEach
    public CompletableFuture<Map<Long, Product>> findAllLater(List<Long> ids) {
        return CompletableFuture.supplyAsync(() -> table.select(ids));
    }

    @CacheableEach(resultId = "#result.id")
    public Flux<Product> stream(Iterable<Long> ids) {
        return Flux.defer(() -> Flux.fromIterable(table.select((List<Long>) ids).values()));
    }

    @Cacheable
    public Product find(String tenant, long id) {
        return table.select(List.of(id)).get(id);
    }

    @CacheableEach
    @CacheEntry(tags = "{#tenant, 'product:' + #ids}")
    public Map<Long, Product> findAll(String tenant, List<Long> ids) {
        return table.select(ids);
    }

    @CacheableEach(ids = "ids", key = "'own:' + #ids", condition = "#ids.size() < 4", unless = "#result == null")
    public Map<Long, Product> withOptions(List<String> ignored, List<Long> ids) {
        return table.select(ids);
    }

    @CacheableEach(key = "#ids")
    public Map<Long, Product> fromMethod(List<Long> ids, Function<List<Long>, Map<Long, Product>> method) {
        return method.apply(ids);
    }

    @CacheEvictEach
    public void deleteAll(Collection<Long> ids) {
        ids.clear();
    }

    @CacheEvictEach
    public Mono<Void> deleteAllLater(Collection<Long> ids) {
        return Mono.empty();
    }

    @CacheEvictEach
    public List<Long> deleteOnce(Iterable<Long> ids) {
        return StreamSupport.stream(ids.spliterator(), false).toList();
    }

    /** The rows are equal until it has given them their ids. */
    @CacheEvictEach(key = "#rows[0]")
    public void insertAll(List<List<Long>> rows) {
        IntStream.range(0, rows.size()).forEach(row -> rows.get(row).add((long) row));
    }

    @CacheEvictTags("#tag")
    public void evictTag(String tag) {}
}
