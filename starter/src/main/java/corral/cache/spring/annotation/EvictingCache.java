package corral.cache.spring.annotation;

import corral.cache.codec.Keys;
import corral.cache.spring.Caches;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NoOpCache;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Stands in for a cache that cannot be made. It keeps nothing, but if the typed API has its name, a write evicts there. */
final class EvictingCache extends NoOpCache {

    private final Caches caches;

    EvictingCache(String name, Caches caches) {
        super(name);
        this.caches = caches;
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        evict(key);
    }

    /** The typed API's keys are strings, and there is no telling which of them another object stands for. */
    @Override
    public void evict(Object key) {
        if (key instanceof String text && text.equals(Keys.encode(text))) {
            caches.find(getName()).ifPresent(typed -> nowAndAfterTransaction(() -> typed.evict(text)));
        } else {
            clear();
        }
    }

    @Override
    public boolean evictIfPresent(Object key) {
        evict(key);
        return false;
    }

    @Override
    public void clear() {
        caches.find(getName()).ifPresent(typed -> nowAndAfterTransaction(typed::clear));
    }

    @Override
    public boolean invalidate() {
        clear();
        return false;
    }

    private static void nowAndAfterTransaction(Runnable eviction) {
        eviction.run();
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                    eviction.run();
                }
            });
        }
    }
}
