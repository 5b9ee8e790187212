package corral.cache.spring.annotation;

import corral.cache.codec.Keys;
import corral.cache.internal.Key;
import corral.cache.spring.Caches;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NoOpCache;

/** Stands in for a cache that cannot be made. It keeps nothing, but if the typed API has its name, a write evicts there. */
final class EvictingCache extends NoOpCache {

    private final Keys keys;
    private final Caches caches;
    private final Transactions transactions;

    EvictingCache(SpringRules rules, Caches caches, Transactions transactions) {
        super(rules.getName());
        this.keys = rules.keys();
        this.caches = caches;
        this.transactions = transactions;
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        evict(key);
    }

    /** The typed API's keys are strings, so this reaches the one that Spring would print the key as. */
    @Override
    public void evict(Object key) {
        Key text;
        try {
            Keys.Name named = keys.of("", key);
            text = named.partThatPrintsUnreliably() == null ? Key.of(named.key().text()) : null;
        } catch (IllegalArgumentException cannotBeAKey) {
            text = null;
        }
        evictNowAndAfterTransaction(text);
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

    private void evictNowAndAfterTransaction(@Nullable Key key) {
        caches.find(getName())
                .map(typed -> key == null ? Write.clear(typed) : Write.eviction(typed, key))
                .ifPresent(eviction -> {
                    eviction.apply(null);
                    Transaction transaction = transactions.current();
                    if (transaction != null) {
                        transaction.write(eviction);
                    }
                });
    }
}
