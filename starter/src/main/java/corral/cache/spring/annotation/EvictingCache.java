package corral.cache.spring.annotation;

import corral.cache.codec.Keys;
import corral.cache.internal.Engine;
import corral.cache.internal.Key;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NoOpCache;

/**
 * Stands in for a cache that cannot be made here. It keeps nothing. But other instances may have the cache, or the typed
 * API may have its name, so a write still evicts.
 */
final class EvictingCache extends NoOpCache {

    private final SpringRules rules;
    private final @Nullable Engine<?> engine;
    private final boolean isTyped;
    private final Transactions transactions;
    private final ErrorHandling errors;

    /**
     * @param engine null if no instance can have a cache of this name
     * @param isTyped whether it is the typed API's, whose keys have no computed prefix
     */
    EvictingCache(
            SpringRules rules,
            @Nullable Engine<?> engine,
            boolean isTyped,
            Transactions transactions,
            ErrorHandling errors) {
        super(rules.getName());
        this.rules = rules;
        this.engine = engine;
        this.isTyped = isTyped;
        this.transactions = transactions;
        this.errors = errors;
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        evict(key);
    }

    /** It goes by the key's text, and so also reaches the typed API's key that is that string. */
    @Override
    public void evict(Object key) {
        Key text;
        try {
            Keys.Name named = rules.keys().of(isTyped ? "" : rules.computedPrefix(), key);
            text = named.partThatPrintsUnreliably() == null ? Key.of(named.key().text()) : null;
        } catch (IllegalArgumentException cannotBeAKey) {
            text = null;
        }
        evictNowAndAfterTransaction(text, errors.ofEviction(this, key));
    }

    @Override
    public boolean evictIfPresent(Object key) {
        evict(key);
        return false;
    }

    @Override
    public void clear() {
        evictNowAndAfterTransaction(null, errors.ofClear(this));
    }

    @Override
    public boolean invalidate() {
        clear();
        return false;
    }

    private void evictNowAndAfterTransaction(@Nullable Key key, Runnable ifUnrecorded) {
        if (engine == null) {
            return;
        }
        Write eviction = Write.eviction(engine, key, key == null ? "" : null).reportingTo(ifUnrecorded);
        SentWrites.of(List.of(eviction), null).await();
        Transaction transaction = transactions.current();
        if (transaction != null) {
            transaction.write(eviction);
        }
    }
}
