package corral.cache.spring.annotation;

import corral.cache.internal.Lifetime;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.TargetClassAware;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheOperationInvoker;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.util.ObjectUtils;

/** One call of an annotated method. Spring invokes it where it would invoke the method. */
final class InterceptedCall implements CacheOperationInvoker, TargetClassAware {

    private final CorralCacheInterceptor interceptor;
    private final CachedMethod method;
    private final ProxyMethodInvocation invocation;
    private final Object target;
    private final List<Operation> operations = new ArrayList<>(2);
    private final Set<List<Object>> puts = new HashSet<>();
    private @Nullable Boolean readsThroughEngine;
    private final @Nullable AsyncWrites writes;

    /** When the method was started, if Spring is to put its result. */
    private Duration started = Duration.ZERO;

    /** How old the data may be that the method then saw. Null if that is not known, and then its puts only evict. */
    private @Nullable Duration asOf;

    InterceptedCall(
            CorralCacheInterceptor interceptor, CachedMethod method, ProxyMethodInvocation invocation, Object target) {
        this.interceptor = interceptor;
        this.method = method;
        this.invocation = invocation;
        this.target = target;
        this.writes = method.async == null ? null : new AsyncWrites();
    }

    CachedMethod method() {
        return method;
    }

    Object target() {
        return target;
    }

    @Nullable
    Object[] arguments() {
        return invocation.getArguments();
    }

    @Override
    public Class<?> getTargetClass() {
        return method.targetClass;
    }

    void add(Operation operation) {
        operations.add(operation);
        method.allowResult(operation);
    }

    /** Whether the {@code @Cacheable} annotations are served by the engine, and not by Spring's get and put. */
    boolean readsThroughEngine() {
        if (readsThroughEngine == null) {
            readsThroughEngine = canReadThroughEngine();
        }
        return readsThroughEngine;
    }

    /**
     * The caches as Spring is to use them, each knowing that its writes come from this call.
     *
     * @param toStore whether Spring is to read or fill them, as opposed to evicting from them
     */
    Collection<? extends Cache> use(Collection<? extends Cache> caches, boolean toStore) {
        return caches.stream().map(cache -> use(cache, toStore)).toList();
    }

    /** Makes writes that are not in a transaction: at once, or before this call's future or publisher ends. */
    void write(List<Write> asked) {
        List<Write> allowed =
                asOf == null ? asked.stream().map(Write::asEviction).toList() : asked;
        if (writes == null) {
            SentWrites.of(allowed, asOf).await();
        } else {
            writes.add(allowed, asOf);
        }
    }

    /** What the method's {@code @CacheEntry} gives a value that Spring puts. */
    Lifetime lifetimeOf(@Nullable Object value) {
        return operations.get(0).lifetimeOf(value);
    }

    /** Two annotations may put the result in one entry. The second put would see the first as someone else's, and evict. */
    synchronized boolean isFirstPut(NamedCache cache, String key) {
        return puts.add(List.of(cache, key));
    }

    boolean isAsync() {
        return writes != null;
    }

    Duration started() {
        return started;
    }

    ValueType valueType() {
        return method.valueType;
    }

    @Override
    public @Nullable Object invoke() {
        BatchCall batch = batch();
        if (batch != null) {
            return method.async == null
                    ? batch.get()
                    : AsyncBatch.get(batch, method.async, Objects.requireNonNull(writes));
        }
        List<CacheKey> keys = Boolean.TRUE.equals(readsThroughEngine) ? keys() : List.of();
        if (keys.isEmpty()) {
            asOf = interceptor.transactions().dataAsOf();
            started = interceptor.transactions().now();
        } else {
            method.findShortcut(operations);
        }
        return read(keys);
    }

    /** Answers from the cache under these keys. If there are none, it just runs the method. */
    @Nullable
    Object read(List<CacheKey> keys) {
        if (keys.isEmpty()) {
            return proceed();
        }
        var repeat = new Repetition(interceptor, method, invocation);
        AsyncType async = method.async;
        if (async != null) {
            CacheableCall call = new CacheableCall(keys, method, method.valueType, this::proceed, repeat);
            return AsyncCaller.get(call, async, Objects.requireNonNull(writes));
        }
        Supplier<@Nullable Object> unwrapped = () -> ObjectUtils.unwrapOptional(proceed());
        return method.wrap(SyncCaller.get(new CacheableCall(keys, method, method.valueType, unwrapped, repeat)));
    }

    /** A future or a publisher completes only once its puts and evictions are made. */
    @Nullable
    Object finish(@Nullable Object result) {
        AsyncType async = method.async;
        return async == null
                        || writes == null
                        || result == null
                        // On a hit that Spring serves itself, a suspending function returns the plain value.
                        || !async.adapter().getReactiveType().isInstance(result)
                        || operations.stream().allMatch(Operation::isCacheable)
                ? result
                : async.fromFlux(writes.around(async.toFlux(result).doFinally(end -> forgetPuts())));
    }

    /** A publisher may be subscribed to again, and then has a new result to put. */
    private synchronized void forgetPuts() {
        puts.clear();
    }

    private Cache use(Cache cache, boolean toStore) {
        if (cache instanceof CorralCache ours) {
            return new CorralCache(ours.named(), this);
        } else if (!toStore || method.entry == null) {
            return cache;
        }
        warnNotCached(cache);
        return new UnfilledCache(cache);
    }

    /** Null unless the method has a {@code @CacheableEach} that applies to this call, and can be served. */
    private @Nullable BatchCall batch() {
        CorralAnnotations corrals = method.corrals;
        BatchSignature signature = corrals == null ? null : corrals.batch;
        if (signature == null) {
            return null;
        }
        Operation each = operations.stream()
                .filter(operation -> operation.getOperation() instanceof CorralAnnotations.EachOperation)
                .findAny()
                .orElseThrow();
        List<@Nullable Object> ids = signature.ids.idsIn(invocation.getArguments());
        if (ids == null || !each.applies()) {
            return null;
        }
        Cache cache = each.caches().iterator().next();
        if (!(cache instanceof CorralCache ours) || each.caches().size() > 1) {
            warnNotCached(cache);
            return null;
        }
        return BatchCall.of(
                ours.named(), each, signature, ids, new Repetition(interceptor, method, invocation), this::proceed);
    }

    private void warnNotCached(Cache cache) {
        method.warnings.once(
                "{} is not cached. Corral's own annotations need one cache of Corral's, and its cache '{}' is a {}.",
                method,
                cache.getName(),
                cache.getClass().getName());
    }

    private boolean canReadThroughEngine() {
        for (Operation operation : operations) {
            if (operation.mayPut()) {
                return false;
            }
            if (operation.isCacheable()) {
                for (Cache cache : operation.caches()) {
                    if (!(cache instanceof CorralCache)) {
                        return method.entry == null
                                && giveUp("its cache '" + cache.getName() + "' is a "
                                        + cache.getClass().getName());
                    }
                }
            }
        }
        return true;
    }

    private boolean giveUp(String reason) {
        // If the host has chosen another manager altogether, the log said so at start-up.
        if (CorralCacheInterceptor.managerOf(interceptor).stream().allMatch(CorralCacheManager.class::isInstance)) {
            method.warnings.once(
                    "{} is cached, but is not protected from a stampede or a racing eviction: {}.", method, reason);
        }
        return false;
    }

    private List<CacheKey> keys() {
        List<CacheKey> keys = new ArrayList<>(2);
        for (Operation operation : operations) {
            if (operation.isCacheable() && operation.applies()) {
                keys.addAll(operation.keysFor(operation.key()));
            }
        }
        return keys;
    }

    private @Nullable Object proceed() {
        return proceed(invocation.getArguments().clone());
    }

    /** Runs the inner advice and the method. An invocation can proceed only once, so a copy of it does. */
    private @Nullable Object proceed(@Nullable Object[] arguments) {
        try {
            // An aspect looks for the invocation on its thread, and that may not be the caller's, or may have other
            // arguments.
            return method.async == null && method.corrals == null
                    ? invocation.invocableClone(arguments).proceed()
                    : ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone(arguments));
        } catch (Throwable thrown) {
            throw new ThrowableWrapper(thrown);
        }
    }
}
