package corral.cache.spring.annotation;

import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.NoOpCache;

/** Stands in for another's cache, which would ignore a method's TTL and tags. Nothing is read or stored, and a put evicts. */
final class UnfilledCache extends NoOpCache {

    private final Cache others;

    UnfilledCache(Cache others) {
        super(others.getName());
        this.others = others;
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        others.evict(key);
    }
}
