package corral.benchmark.shop;

import com.alicp.jetcache.anno.CacheInvalidate;
import com.alicp.jetcache.anno.CacheType;
import com.alicp.jetcache.anno.Cached;
import corral.cache.annotation.CacheableEach;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;

/** The cached methods. They carry Spring's annotations and JetCache's, and a profile turns on one kind. */
public class Catalog {
    public static final int ROWS = 100_000;

    /** How often any instance in this JVM has read a row. */
    static final LongAdder QUERIES = new LongAdder();

    public record Item(long id, long version, String name) {}

    private final JdbcTemplate jdbc;

    Catalog(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    /** It has no key expression, which would cost JetCache more than all the rest of a hit. */
    @Cacheable("items")
    @Cached(name = "items", cacheType = CacheType.BOTH, syncLocal = true)
    public Item item(String key) {
        return query(key);
    }

    /** Redisson takes a lock only with {@code sync}. */
    @Cacheable(cacheNames = "items", sync = true)
    public Item itemWithSync(String key) {
        return query(key);
    }

    /** The same row from a query that takes 5 ms. */
    @Cacheable("items")
    public Item slowItem(String key) {
        return query("SELECT id, version, name, pg_sleep(0.005) FROM items WHERE id = ?", key);
    }

    @CacheableEach("items")
    public Map<String, Item> items(Collection<String> keys) {
        return queryAll(keys);
    }

    @CacheEvict("items")
    @CacheInvalidate(name = "items")
    public void evict(String key) {}

    /** One row by its primary key. A key is any whole number, so new keys never run out. */
    public Item query(String key) {
        return query("SELECT id, version, name FROM items WHERE id = ?", key);
    }

    /** The same rows in one query. */
    public Map<String, Item> queryAll(Collection<String> keys) {
        QUERIES.increment();
        Map<String, Item> items = new HashMap<>();
        jdbc.query(
                "SELECT id, version, name, key FROM unnest(?) AS key JOIN items ON id = key % " + ROWS,
                statement -> statement.setObject(
                        1, keys.stream().mapToLong(Long::parseLong).toArray()),
                (RowCallbackHandler)
                        row -> items.put(row.getString(4), new Item(row.getLong(1), row.getLong(2), row.getString(3))));
        return items;
    }

    private Item query(String sql, String key) {
        QUERIES.increment();
        return jdbc.queryForObject(
                sql,
                (row, number) -> new Item(row.getLong(1), row.getLong(2), row.getString(3)),
                Long.parseLong(key) % ROWS);
    }

    /** Commits a change to the row, and returns its new version. */
    public long update(int id) {
        return jdbc.queryForObject(
                "UPDATE items SET version = version + 1 WHERE id = ? RETURNING version", Long.class, id);
    }
}
