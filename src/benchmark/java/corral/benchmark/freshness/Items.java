package corral.benchmark.freshness;

import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** Rows whose version rises with each write, behind the annotations. */
class Items {
    private final JdbcTemplate jdbc;

    Items(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Cacheable("versions")
    public Long find(int key) {
        return select(key);
    }

    @Transactional
    @CacheEvict("versions")
    public long updateAndEvict(int key) {
        return update(key);
    }

    @Transactional
    @CachePut("versions")
    public Long updateAndPut(int key) {
        return update(key);
    }

    @CacheEvict(cacheNames = "versions", allEntries = true)
    public long updateAndClear(int key) {
        return update(key);
    }

    public long select(int key) {
        return jdbc.queryForObject("SELECT version FROM items WHERE id = ?", Long.class, key);
    }

    public long update(int key) {
        return jdbc.queryForObject(
                "UPDATE items SET version = version + 1 WHERE id = ? RETURNING version", Long.class, key);
    }
}
