package corral.cache.spring.annotation;

import corral.cache.Result;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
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
record CorralCache(NamedCache named, @Nullable Call call) implements Cache {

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
        return ifFitting(own != null || named.transactions.hasChanged(named, text) ? own : fresh(text));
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
        Read read = readOf(key);
        try {
            return (T) (read == null ? method.get() : new SyncRead(read, method).get());
        } catch (ThrowableWrapper thrown) {
            throw new ValueRetrievalException(key, loader, thrown.getOriginal());
        }
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        String text = named.textOf(key);
        if (text == null || named.transactions.hasChanged(named, text)) {
            return CompletableFuture.completedFuture(get(key));
        }
        Result<Object> hit = named.plainHit(text);
        if (hit != null) {
            return CompletableFuture.completedFuture(ifFitting(new SimpleValueWrapper(hit.value())));
        }
        return named.workers.supply(() -> ifFitting(fresh(text)));
    }

    @Override
    @SuppressWarnings("unchecked") // As for get.
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        Read read = readOf(key);
        return read == null
                ? loader.get()
                : (CompletableFuture<T>) AsyncType.FUTURE.fromFlux(
                        new AsyncRead(read, AsyncType.FUTURE, () -> run(loader::get)).after(new AsyncWrites()));
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        write(key, named.accepts(key, value) ? new SimpleValueWrapper(value) : null);
    }

    /** The key's lease lets one of several such calls win, in the whole fleet. */
    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        ValueWrapper present = get(key);
        if (present != null) {
            return present;
        }
        AtomicBoolean won = new AtomicBoolean();
        Object kept = get(key, () -> {
            won.set(true);
            return value;
        });
        return won.get() ? null : new SimpleValueWrapper(kept);
    }

    @Override
    public void evict(Object key) {
        write(key, null);
    }

    /** Spring asks for this one to take effect at once. In a transaction, it is made again at the end. */
    @Override
    public boolean evictIfPresent(Object key) {
        String text = named.textOf(key);
        if (text == null) {
            return invalidate();
        }
        if (named.transactions.current() != null) {
            named.engine.evict(text);
        }
        evict(key);
        return false;
    }

    @Override
    public void clear() {
        Transaction transaction = named.transactions.current();
        AsyncWrites async = call == null ? null : call.asyncWrites();
        if (transaction != null) {
            transaction.clear(named);
        } else if (async != null) {
            async.add(named, named.engine::clear, named.engine::clear);
        } else {
            named.engine.clear();
        }
    }

    /** Like {@link #evictIfPresent}, for every key. */
    @Override
    public boolean invalidate() {
        if (named.transactions.current() != null) {
            named.engine.clear();
        }
        clear();
        return false;
    }

    /** A write that is made later takes a copy now, because the caller may go on to change the value. */
    private void write(Object key, @Nullable ValueWrapper value) {
        String text = named.textOf(key);
        if (text == null) {
            // It may equal a key that has a stable form, as a detached proxy equals its entity.
            clear();
            return;
        }
        if (value != null && call != null && !call.isFirstPut(named, text)) {
            return;
        }
        Transaction transaction = named.transactions.current();
        AsyncWrites async = call == null ? null : call.asyncWrites();
        Duration asOf = call == null ? null : call.methodStarted();
        if (transaction != null) {
            transaction.write(named, text, value);
        } else if (async == null) {
            named.writeNow(text, value, asOf);
        } else {
            ValueWrapper copy = value == null ? null : named.copyOf(value.get());
            async.add(named, () -> named.writeNow(text, copy, asOf), () -> named.engine.evict(text));
        }
    }

    private @Nullable ValueWrapper ifFitting(@Nullable ValueWrapper found) {
        return found == null || call == null || call.fits(found.get()) ? found : null;
    }

    private @Nullable ValueWrapper fresh(String text) {
        Result<Object> fresh = named.engine.fetchIfFresh(text);
        return fresh == null ? null : new SimpleValueWrapper(fresh.value());
    }

    private @Nullable Read readOf(Object key) {
        String text = named.textOf(key);
        return text == null ? null : new Read(List.of(new Place(named, key, text, null)), "a loader", null);
    }

    private static @Nullable Object run(Callable<?> loader) {
        try {
            return loader.call();
        } catch (Exception thrown) {
            throw new ThrowableWrapper(thrown);
        }
    }
}
