package corral.cache.spring.annotation;

import corral.cache.codec.Keys;
import corral.cache.spring.Caches;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NoOpCache;

/** Stands in for a cache that cannot be made. It keeps nothing, but if the typed API has its name, a write evicts there. */
final class EvictingCache extends NoOpCache {

    private final Caches caches;
    private final Transactions transactions;

    EvictingCache(String name, Caches caches, Transactions transactions) {
        super(name);
        this.caches = caches;
        this.transactions = transactions;
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        evict(key);
    }

    /** The typed API's keys are strings, and there is no telling which of them another object stands for. */
    @Override
    public void evict(Object key) {
        evictNowAndAfterTransaction(key instanceof String text && text.equals(Keys.encode(text)) ? text : null);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        evict(key);
        return false;
    }

    @Override
    public void clear() {
        evictNowAndAfterTransaction(null);
    }

    @Override
    public boolean invalidate() {
        clear();
        return false;
    }

    private void evictNowAndAfterTransaction(@Nullable String key) {
        caches.find(getName()).map(typed -> Write.eviction(typed, key)).ifPresent(eviction -> {
            eviction.apply(null);
            Transaction transaction = transactions.current();
            if (transaction != null) {
                transaction.write(eviction);
            }
        });
    }
}
