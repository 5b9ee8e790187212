package corral.benchmark.shop;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;

import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.anno.Cached;
import corral.benchmark.shop.Catalog.Item;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.Pageable;
import reactor.core.publisher.Mono;

/** Cached methods with many shapes of key and value. Only their hits are timed. */
public class Shapes {

    public record Sku(String region, long id) {}

    /** With the methods that Lombok's {@code @Data} would give it. */
    public static class Filter {
        public String region = "eu";
        public long id;

        @Override
        public boolean equals(Object other) {
            return other instanceof Filter that && id == that.id && Objects.equals(region, that.region);
        }

        @Override
        public int hashCode() {
            return Long.hashCode(id) * 59 + region.hashCode();
        }

        @Override
        public String toString() {
            return "Filter(region=" + region + ", id=" + id + ")";
        }
    }

    @Entity(name = "items")
    public static class Row {
        @Id
        public long id;

        public long version;
        public String name;
    }

    /** Mutable, and about 1 KB as JSON. */
    public static class Basket {
        public List<Row> rows = new ArrayList<>();
    }

    private final Catalog catalog;
    private final ObjectProvider<EntityManagerFactory> jpa;

    Shapes(Catalog catalog, ObjectProvider<EntityManagerFactory> jpa) {
        this.catalog = catalog;
        this.jpa = jpa;
    }

    @Cacheable(cacheNames = "expression", key = "#region + ':' + #id", condition = "#id >= 0")
    @Cached(cacheType = CacheType.BOTH, key = "#region + ':' + #id", condition = "#id >= 0")
    public Item byExpression(String region, long id) {
        return item(id);
    }

    @Cacheable("arguments")
    @Cached(cacheType = CacheType.BOTH)
    public Item byArguments(String region, long id) {
        return item(id);
    }

    @Cacheable("objects")
    @Cached(cacheType = CacheType.BOTH)
    public Item by(Object key) {
        return item(0);
    }

    @Cacheable("futures")
    public CompletableFuture<Item> future(String key) {
        return CompletableFuture.completedFuture(catalog.query(key));
    }

    @Cacheable("monos")
    public Mono<Item> mono(String key) {
        return Mono.just(catalog.query(key));
    }

    @Cacheable("lists")
    @Cached(cacheType = CacheType.BOTH)
    public List<Item> list(String key) {
        return items(key, 100);
    }

    @Cacheable("views")
    @Cached(cacheType = CacheType.BOTH)
    public List<Item> unmodifiable(String key) {
        return Collections.unmodifiableList(items(key, 100));
    }

    @Cacheable("groups")
    @Cached(cacheType = CacheType.BOTH)
    public Map<Long, List<Item>> grouped(String key) {
        return items(key, 100).stream().collect(groupingBy(item -> item.id() % 10));
    }

    @Cacheable("pages")
    @Cached(cacheType = CacheType.BOTH)
    public Page<Item> page(String key, Pageable page) {
        return new PageImpl<>(items(key, page.getPageSize()), page, 1000);
    }

    @Cacheable("rows")
    @Cached(cacheType = CacheType.BOTH)
    public Row entity(String key) {
        Catalog.QUERIES.increment();
        try (EntityManager entities = jpa.getObject().createEntityManager()) {
            return entities.find(Row.class, Long.parseLong(key));
        }
    }

    @Cacheable("baskets")
    @Cached(cacheType = CacheType.BOTH)
    public Basket basket(String key) {
        Basket basket = new Basket();
        IntStream.range(0, 14).forEach(row -> basket.rows.add(entity(Integer.toString(row))));
        return basket;
    }

    private Item item(long id) {
        return catalog.query(Long.toString(id));
    }

    private List<Item> items(String key, int count) {
        String name = catalog.query(key).name();
        return IntStream.range(0, count)
                .mapToObj(id -> new Item(id, 0, name + id))
                .collect(toCollection(ArrayList::new));
    }
}
