package corral.cache.spring.annotation;

import corral.cache.UnavailableException;
import corral.cache.internal.Caller;
import corral.cache.internal.Claim;
import corral.cache.internal.Encoded;
import corral.cache.internal.Hit;
import corral.cache.internal.Key;
import corral.cache.internal.Lifetime;
import corral.cache.internal.Workers;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.data.redis.cache.RedisCache;

/**
 * Spring's view of a cache, for {@code @CachePut}, {@code @CacheEvict} and code that asks the manager. Inside a
 * transaction a write is seen by that transaction at once, and by everyone else when it ends. It is a RedisCache because
 * hosts cast to that for {@link #clear(String)}.
 */
final class CorralCache extends RedisCache {

    /** A {@link #putIfAbsent} is a read whose loader returns the given value. */
    private static final class Contender implements Caller.Blocking<Object> {
        private final Transactions transactions;
        private final @Nullable Object value;
        private final Lifetime lifetime;
        private boolean won;

        Contender(Transactions transactions, @Nullable Object value, Lifetime lifetime) {
            this.lifetime = lifetime;
            this.transactions = transactions;
            this.value = value;
        }

        @Override
        public @Nullable Object load(String key) {
            won = true;
            return value;
        }

        @Override
        public void loaded(Claim<Object> claim, @Nullable Object same) {
            claim.complete(same, lifetime);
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

    /** Where a pattern of Redis stops being plain text. */
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[\\\\]");

    private final NamedCache named;
    private final @Nullable InterceptedCall call;
    private final Writer writer;

    /** @param call the annotated call that uses it, if one does */
    CorralCache(NamedCache named, @Nullable InterceptedCall call) {
        super(named.name(), named.writer, named.rules.getCacheConfiguration());
        this.named = named;
        this.call = call;
        this.writer = new Writer(named.transactions, named.errors, call);
    }

    NamedCache named() {
        return named;
    }

    @Override
    public @Nullable ValueWrapper get(Object given) {
        Key key = named.keyOf(given);
        if (key == null) {
            return null;
        }
        Transaction transaction = named.transactions.current();
        ValueWrapper own = transaction == null ? null : transaction.find(named, key);
        if (own != null || named.transactions.hasChanged(named.engine, key)) {
            return ifFitting(own);
        }
        ValueWrapper fresh = fresh(key);
        if (fresh == null && transaction != null) {
            transaction.missed(named.engine, key);
        }
        return ifFitting(fresh);
    }

    @Override
    @SuppressWarnings("unchecked") // With no type given, Spring's contract leaves the cast to the caller.
    public <T> @Nullable T get(Object given, @Nullable Class<T> type) {
        if (type != null) {
            named.allow(type);
        }
        ValueWrapper found = get(given);
        Object value = found == null ? null : found.get();
        if (value != null && type != null && !type.isInstance(value)) {
            throw new IllegalStateException("The cached value is a %s, not a %s."
                    .formatted(value.getClass().getName(), type.getName()));
        }
        return (T) value;
    }

    @Override
    @SuppressWarnings("unchecked") // Spring's contract trusts the caller to use one type for a key.
    public <T> @Nullable T get(Object given, Callable<T> loader) {
        Supplier<@Nullable Object> method = () -> run(loader);
        CacheKey stable = CacheKey.of(named, given, null);
        try {
            return (T) (stable == null ? method.get() : SyncCaller.get(CacheableCall.ofLoader(stable, method)));
        } catch (ThrowableWrapper thrown) {
            throw new ValueRetrievalException(given, loader, thrown.getOriginal());
        }
    }

    @Override
    public CompletableFuture<@Nullable ValueWrapper> retrieve(Object given) {
        Key key = named.keyOf(given);
        if (key == null || named.transactions.hasChanged(named.engine, key)) {
            return CompletableFuture.completedFuture(get(given));
        }
        Hit<Object> hit = named.plainHit(key);
        if (hit != null) {
            return CompletableFuture.completedFuture(ifFitting(new SimpleValueWrapper(hit.value())));
        }
        Workers workers = named.engine.workers();
        return workers.later(workers.captureContext(), () -> ifFitting(fresh(key)));
    }

    @Override
    @SuppressWarnings("unchecked") // As for get.
    public <T> CompletableFuture<T> retrieve(Object given, Supplier<CompletableFuture<T>> loader) {
        CacheKey stable = CacheKey.of(named, given, null);
        return stable == null
                ? loader.get()
                : (CompletableFuture<T>) AsyncCaller.get(
                        CacheableCall.ofLoader(stable, () -> run(loader::get)), AsyncType.FUTURE, new AsyncWrites());
    }

    /** It takes a copy now, because the caller may change the value before a transaction or a publisher ends. */
    @Override
    public void put(Object given, @Nullable Object value) {
        Write eviction = named.evictionOf(given).reportingTo(named.errors.ofPut(this, given, value));
        Key key = eviction.key();
        if (key != null && call != null && !call.isFirstPut(named, key.text())) {
            return;
        }
        Encoded encoded = null;
        try {
            if (key != null && named.accepts(value)) {
                Lifetime lifetime =
                        named.lifetimeOf(given, value, call == null ? Lifetime.USUAL : call.lifetimeOf(value));
                encoded = named.encode(valueType().toCache(value), lifetime);
            }
        } finally {
            // Also if the host's expression or function has thrown, because the method may have changed the data.
            if (encoded == null) {
                writer.write(List.of(eviction));
            }
        }
        if (key == null || encoded == null) {
            return;
        }
        Duration now = named.engine.delayedWrites().trackChanges(key);
        Duration madeAt = call == null ? now : call.started();
        Transaction transaction = named.transactions.current();
        BooleanSupplier isUnchanged = transaction == null ? () -> true : named.unchangedCheck(value);
        Write.Kind kind = transaction == null ? Write.Kind.CHANGE : transaction.kindOfPut(named.engine, key);
        // A read-only transaction has changed nothing, so no other key's entry is out of date.
        String clears = kind == Write.Kind.FILL ? null : eviction.clears();
        Write.Put put = new Write.Put(encoded, clears == null ? kind : Write.Kind.CHANGE, madeAt, isUnchanged);
        writer.write(List.of(new Write(named.engine, key, put, clears, false, eviction.ifUnrecorded())));
    }

    /**
     * The key's lease lets one of several such calls win, in the whole fleet. The winner is told so at once, so it
     * cannot wait for a commit. If its transaction rolls back, the key is evicted.
     */
    @Override
    public @Nullable ValueWrapper putIfAbsent(Object given, @Nullable Object value) {
        ValueWrapper present = get(given);
        Key key = named.keyOf(given);
        if (present != null || key == null || !named.accepts(value)) {
            return present;
        }
        Transaction transaction = named.transactions.current();
        if (transaction != null && transaction.hasChanged(named.engine, key)) {
            // The transaction has evicted the key, and will again when it ends.
            put(given, value);
            return null;
        }
        Contender contender = new Contender(named.transactions, value, named.lifetimeOf(given, value, Lifetime.USUAL));
        Object kept;
        try {
            kept = named.engine.read(key, contender).value();
        } catch (ThrowableWrapper | UnavailableException outageOfAnothersLoad) {
            put(given, value);
            return null;
        }
        if (contender.won && transaction != null) {
            transaction.onRollback(Write.eviction(named.engine, key, null));
        }
        return contender.won ? null : new SimpleValueWrapper(ValueType.valueIn(kept));
    }

    @Override
    public void evict(Object given) {
        writer.write(List.of(evictionOf(given)));
    }

    @Override
    public boolean evictIfPresent(Object given) {
        writer.writeAtOnce(List.of(evictionOf(given)));
        return false;
    }

    /** As in Spring, it reaches only the keys under the prefix that the host gives this thread. */
    @Override
    public void clear() {
        clear("*");
    }

    /** A pattern is cut off at its first wildcard, so one that is more than a prefix evicts more than it matches. */
    @Override
    public void clear(String pattern) {
        Matcher wildcard = WILDCARD.matcher(pattern);
        writer.write(List.of(wildcard.find() ? clearing(pattern.substring(0, wildcard.start())) : evictionOf(pattern)));
    }

    @Override
    public boolean invalidate() {
        writer.writeAtOnce(List.of(clearing("")));
        return false;
    }

    void clearEveryPrefix() {
        writer.write(List.of(clearingFrom("")));
    }

    Write evictionOf(Object given) {
        return named.evictionOf(given).reportingTo(named.errors.ofEviction(this, given));
    }

    private Write clearing(String start) {
        try {
            return clearingFrom(named.rules.computedPrefix() + start);
        } catch (RuntimeException needsATenant) {
            return clearingFrom("");
        }
    }

    private Write clearingFrom(String prefix) {
        return Write.eviction(named.engine, null, prefix).reportingTo(named.errors.ofClear(this));
    }

    private @Nullable ValueWrapper ifFitting(@Nullable ValueWrapper found) {
        return found != null && named.fits(valueType(), found.get())
                ? new SimpleValueWrapper(ValueType.valueIn(found.get()))
                : null;
    }

    private ValueType valueType() {
        return call == null ? ValueType.ANY : call.valueType();
    }

    private @Nullable ValueWrapper fresh(Key key) {
        Hit<Object> fresh = named.engine.fetchIfFresh(key);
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
