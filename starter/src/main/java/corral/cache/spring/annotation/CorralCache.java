package corral.cache.spring.annotation;

import corral.cache.Result;
import corral.cache.UnavailableException;
import corral.cache.internal.Caller;
import corral.cache.internal.Encoded;
import corral.cache.internal.Workers;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * Spring's view of a cache, for {@code @CachePut}, {@code @CacheEvict} and code that asks the manager. Inside a
 * transaction a write is seen by that transaction at once, and by everyone else when it ends.
 *
 * @param call the annotated call that uses it, if one does
 */
record CorralCache(NamedCache named, @Nullable InterceptedCall call) implements Cache {

    /** A {@link #putIfAbsent} is a read whose loader returns the given value. */
    private static final class Contender implements Caller.Blocking<Object> {
        private final Transactions transactions;
        private final @Nullable Object value;
        private boolean won;

        Contender(Transactions transactions, @Nullable Object value) {
            this.transactions = transactions;
            this.value = value;
        }

        @Override
        public @Nullable Object load(String key) {
            won = true;
            return value;
        }

        @Override
        public Caller.@Nullable Blocking<Object> inBackground() {
            return null;
        }

        @Override
        public boolean failsAtLimits() {
            return false;
        }

        /** Its load needs no connection, so it too can take over from one that is queueing. */
        @Override
        public boolean holdsConnection() {
            return true;
        }

        @Override
        public boolean mayHoldLocks() {
            return transactions.mayHoldLocks();
        }
    }

    @Override
    public String getName() {
        return named.name();
    }

    @Override
    public Object getNativeCache() {
        return named.engine;
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        String text = named.textOf(key);
        if (text == null) {
            return null;
        }
        Transaction transaction = named.transactions.current();
        ValueWrapper own = transaction == null ? null : transaction.find(named, text);
        if (own != null || named.transactions.hasChanged(named.engine, text)) {
            return ifFitting(own);
        }
        ValueWrapper fresh = fresh(text);
        if (fresh == null && transaction != null) {
            transaction.missed(named.engine, text);
        }
        return ifFitting(fresh);
    }

    @Override
    @SuppressWarnings("unchecked") // With no type given, Spring's contract leaves the cast to the caller.
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        ValueWrapper found = get(key);
        Object value = found == null ? null : found.get();
        if (value != null && type != null && !type.isInstance(value)) {
            throw new IllegalStateException("The cached value is a %s, not a %s."
                    .formatted(value.getClass().getName(), type.getName()));
        }
        return (T) value;
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract trusts the caller to use one type for a key.
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        Supplier<@Nullable Object> method = () -> run(loader);
        CacheKey stable = CacheKey.of(named, key, null);
        try {
            return (T) (stable == null ? method.get() : SyncCaller.get(CacheableCall.ofLoader(stable, method)));
        } catch (ThrowableWrapper thrown) {
            throw new ValueRetrievalException(key, loader, thrown.getOriginal());
        }
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        String text = named.textOf(key);
        if (text == null || named.transactions.hasChanged(named.engine, text)) {
            return CompletableFuture.completedFuture(get(key));
        }
        Result<Object> hit = named.plainHit(text);
        if (hit != null) {
            return CompletableFuture.completedFuture(ifFitting(new SimpleValueWrapper(hit.value())));
        }
        Workers workers = named.engine.workers();
        return workers.later(workers.captureContext(), () -> ifFitting(fresh(text)));
    }

    @Override
    @SuppressWarnings("unchecked") // As for get.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        CacheKey stable = CacheKey.of(named, key, null);
        return stable == null
                ? loader.get()
                : (CompletableFuture<T>) AsyncCaller.get(
                        CacheableCall.ofLoader(stable, () -> run(loader::get)), AsyncType.FUTURE, new AsyncWrites());
    }

    /** It takes a copy now, because the caller may change the value before a transaction or a publisher ends. */
    @Override
    public void put(Object key, @Nullable Object value) {
        String text = named.textOf(key);
        if (text != null && call != null && !call.isFirstPut(named, text)) {
            return;
        }
        Encoded encoded = text != null && named.accepts(key, value) ? named.encode(value) : null;
        if (text == null || encoded == null) {
            write(Write.eviction(named.engine, text));
            return;
        }
        Duration now = named.engine.delayedWrites().trackChanges(text);
        Duration madeAt = call == null ? now : call.started();
        Transaction transaction = named.transactions.current();
        BooleanSupplier isUnchanged = transaction == null ? () -> true : named.unchangedCheck(value);
        Write.Kind kind = transaction == null ? Write.Kind.CHANGE : transaction.kindOfPut(named.engine, text);
        write(new Write(named.engine, text, new Write.Put(encoded, kind, madeAt, isUnchanged)));
    }

    /**
     * The key's lease lets one of several such calls win, in the whole fleet. The winner is told so at once, so it
     * cannot wait for a commit. If its transaction rolls back, the key is evicted.
     */
    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        ValueWrapper present = get(key);
        String text = named.textOf(key);
        if (present != null || text == null || !named.accepts(key, value)) {
            return present;
        }
        Transaction transaction = named.transactions.current();
        if (transaction != null && transaction.hasChanged(named.engine, text)) {
            // The transaction has evicted the key, and will again when it ends.
            put(key, value);
            return null;
        }
        Contender contender = new Contender(named.transactions, value);
        Object kept;
        try {
            kept = named.engine.read(text, contender).value();
        } catch (ThrowableWrapper | UnavailableException outageOfAnothersLoad) {
            put(key, value);
            return null;
        }
        if (contender.won && transaction != null) {
            transaction.onRollback(Write.eviction(named.engine, text));
        }
        return contender.won ? null : new SimpleValueWrapper(kept);
    }

    /** A key with no stable form may equal one that has, as a detached proxy equals its entity. So it clears. */
    @Override
    public void evict(Object key) {
        write(Write.eviction(named.engine, named.textOf(key)));
    }

    @Override
    public boolean evictIfPresent(Object key) {
        return writeAtOnce(Write.eviction(named.engine, named.textOf(key)));
    }

    @Override
    public void clear() {
        write(Write.eviction(named.engine, null));
    }

    @Override
    public boolean invalidate() {
        return writeAtOnce(Write.eviction(named.engine, null));
    }

    /** Spring asks for these to take effect at once. In a transaction, they are made again at the end. */
    private boolean writeAtOnce(Write eviction) {
        if (named.transactions.current() != null) {
            eviction.apply(null);
        }
        write(eviction);
        return false;
    }

    private void write(Write write) {
        Transaction transaction = named.transactions.current();
        if (transaction != null) {
            transaction.write(write);
        } else if (call != null) {
            call.write(write);
        } else {
            write.apply(null);
        }
    }

    private @Nullable ValueWrapper ifFitting(@Nullable ValueWrapper found) {
        return found == null || call == null || call.fits(found.get()) ? found : null;
    }

    private @Nullable ValueWrapper fresh(String text) {
        Result<Object> fresh = named.engine.fetchIfFresh(text);
        return fresh == null ? null : new SimpleValueWrapper(fresh.value());
    }

    private static @Nullable Object run(Callable<?> loader) {
        try {
            return loader.call();
        } catch (Exception thrown) {
            throw new ThrowableWrapper(thrown);
        }
    }
}
