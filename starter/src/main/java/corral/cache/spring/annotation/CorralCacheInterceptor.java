package corral.cache.spring.annotation;

import corral.cache.internal.Engine;
import corral.cache.internal.Hit;
import corral.cache.internal.Lifetime;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.core.MethodClassKey;
import org.springframework.util.ObjectUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Takes the place of Spring's interceptor, and changes one thing in it.
 *
 * <p>Spring serves {@code @Cacheable} with a get and later a put, and no cache can keep a herd out of the gap between
 * them. So Spring is told that the condition of each {@code @Cacheable} has failed. It carries out the other
 * annotations as usual and asks for the method to be run, and that request is answered by a {@link SyncCaller} or an
 * {@link AsyncCaller}. Conditions, keys, {@code unless} and the choice of caches are still all worked out by Spring.
 * Only a method with a lone {@code @Cacheable} takes a {@link Shortcut}, from its second call on.
 * For Corral's own annotations, see {@link CorralAnnotations}.
 */
@SuppressWarnings("serial")
final class CorralCacheInterceptor extends CacheInterceptor {

    private final Map<MethodClassKey, CachedMethod> methods = new ConcurrentHashMap<>();
    private final Supplier<Transactions> transactions;
    private final CorralOperationSource source;
    private final ConfigurableBeanFactory beans;
    private final Supplier<List<Engine<?>>> tagSenders;

    /** @param tagSenders see {@link Caches#tagSenders} */
    CorralCacheInterceptor(
            CacheInterceptor original, ConfigurableBeanFactory beans, Supplier<List<Engine<?>>> tagSenders) {
        CacheOperationSource given = Objects.requireNonNull(original.getCacheOperationSource());
        this.source = given instanceof CorralOperationSource ours ? ours : new CorralOperationSource(given);
        this.beans = beans;
        this.tagSenders = tagSenders;
        configure(original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
        setCacheOperationSource(source.forCorral());
        setBeanFactory(beans);
        // Advice is made before ordinary beans may be.
        this.transactions = SingletonSupplier.of(() -> beans.getBean(Transactions.class))::obtain;
    }

    /** The manager that annotations use unless they name another, if the resolver tells. */
    static Optional<CacheManager> managerOf(CacheAspectSupport aspect) {
        return aspect.getCacheResolver() instanceof SimpleCacheResolver resolver
                ? Optional.of(resolver.getCacheManager())
                : Optional.empty();
    }

    Transactions transactions() {
        return transactions.get();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = Objects.requireNonNull(invocation.getThis());
        CachedMethod method = cachedMethod(invocation.getMethod(), AopProxyUtils.ultimateTargetClass(target));
        Shortcut shortcut = method.shortcut;
        if (shortcut != null && !shortcut.applies(target, invocation.getArguments())) {
            return invocation.proceed();
        }
        Object key = shortcut == null ? null : shortcut.keyOf(target, invocation.getArguments());
        if (shortcut == null || key == null) {
            // Spring also explains a key that is null.
            return interpret(new InterceptedCall(this, method, (ProxyMethodInvocation) invocation, target), invocation);
        }
        AsyncType async = method.async;
        // A publisher looks at the cache when it is subscribed to.
        Hit<Object> hit = async == null || async.isFuture() ? shortcut.cache.quickHit(key) : null;
        if (hit != null && method.valueType.fits(hit.value())) {
            Object value = ValueType.valueIn(hit.value());
            return async == null ? method.wrap(value) : CompletableFuture.completedFuture(value);
        }
        return read(new InterceptedCall(this, method, (ProxyMethodInvocation) invocation, target), shortcut, key);
    }

    private @Nullable Object interpret(InterceptedCall call, MethodInvocation invocation) throws Throwable {
        try {
            // The call stands in for its target, which is how it reaches getOperationContext.
            return call.finish(execute(call, call, invocation.getMethod(), invocation.getArguments()));
        } catch (ThrowableWrapper thrown) {
            throw thrown.getOriginal();
        }
    }

    private @Nullable Object read(InterceptedCall call, Shortcut shortcut, Object key) throws Throwable {
        try {
            CachedMethod method = call.method();
            CacheOperationMetadata metadata =
                    getCacheOperationMetadata(shortcut.operation, method.method, method.targetClass);
            return call.read(new Operation(metadata, call.arguments(), call).keysFor(key));
        } catch (ThrowableWrapper thrown) {
            throw thrown.getOriginal();
        }
    }

    @Override
    protected CacheOperationContext getOperationContext(
            CacheOperation operation, Method method, @Nullable Object[] args, Object target, Class<?> targetClass) {
        InterceptedCall call = (InterceptedCall) target;
        Operation context = new Operation(getCacheOperationMetadata(operation, method, targetClass), args, call);
        call.add(context);
        context.noteEvictedIds();
        return context;
    }

    /** The eviction of a tag names no cache, which Spring would refuse. */
    @Override
    protected Collection<? extends Cache> getCaches(
            CacheOperationInvocationContext<CacheOperation> context, CacheResolver resolver) {
        return CorralAnnotations.evictsTags(context.getOperation()) ? List.of() : super.getCaches(context, resolver);
    }

    private CachedMethod cachedMethod(Method method, Class<?> targetClass) {
        MethodClassKey key = new MethodClassKey(method, targetClass);
        CachedMethod known = methods.get(key);
        return known != null
                ? known
                : methods.computeIfAbsent(
                        key,
                        absent -> new CachedMethod(
                                method,
                                targetClass,
                                source.annotationsOn(method, targetClass),
                                text -> String.valueOf(beans.resolveEmbeddedValue(text))));
    }

    /** One annotation of one call. It opens up what Spring can say about it. */
    final class Operation extends CacheOperationContext {

        private final CacheOperationMetadata metadata;
        private final @Nullable Object[] givenArgs;
        private final InterceptedCall call;

        /** What Spring tested the condition with: the method's result, or its own sign that there is none yet. */
        private @Nullable Object result;

        /** For a {@code @CacheEvictEach}. They are taken before the method runs, because it may empty the collection. */
        private List<@Nullable Object> evictedIds = List.of();

        private Operation(CacheOperationMetadata metadata, @Nullable Object[] args, InterceptedCall call) {
            super(metadata, args, call.target());
            this.metadata = metadata;
            this.givenArgs = args;
            this.call = call;
        }

        @Override
        protected boolean isConditionPassing(@Nullable Object result) {
            this.result = result;
            return !(isCacheable() && call.readsThroughEngine()) && super.isConditionPassing(result);
        }

        @Override
        protected Collection<? extends Cache> getCaches() {
            IdsParameter parameter = evictedParameter();
            if (parameter != null) {
                List<Object> keys =
                        evictedIds.stream().map(id -> keyOf(parameter, id)).toList();
                return caches().stream()
                        .map(cache -> ManyEvictions.ofKeys(cache, keys, call))
                        .toList();
            } else if (CorralAnnotations.evictsTags(getOperation())) {
                Writer writer = new Writer(
                        transactions(), new ErrorHandling(CorralCacheInterceptor.this::getErrorHandler), call);
                return List.of(ManyEvictions.ofTags(
                        () -> generateKey(ObjectUtils.unwrapOptional(result)),
                        tagSenders.get(),
                        writer,
                        call.method()));
            }
            return call.use(caches(), !(getOperation() instanceof CacheEvictOperation));
        }

        /** The same annotation for one id of a batch, or for whatever other arguments. */
        Operation with(@Nullable Object[] arguments) {
            return new Operation(metadata, arguments, call);
        }

        /** The key of one id of a batch. */
        Object keyOf(IdsParameter parameter, @Nullable Object id) {
            @Nullable Object[] arguments = parameter.with(givenArgs, id);
            return getOperation().getKey().isEmpty()
                            && getOperation().getKeyGenerator().isEmpty()
                            && !getMethod().isVarArgs()
                    ? getKeyGenerator().generate(getTarget(), getMethod(), arguments)
                    : with(arguments).key();
        }

        /** Has Spring evaluate an expression, with all that a key's expression may read. */
        @Nullable
        Object evaluate(String expression, @Nullable Object value) {
            CacheableOperation.Builder asKey =
                    CorralOperationSource.like(getOperation(), new CacheableOperation.Builder());
            asKey.setKey(expression);
            CacheOperationMetadata known = getCacheOperationMetadata(asKey.build(), getMethod(), call.getTargetClass());
            return new Operation(known, givenArgs, call).generateKey(value);
        }

        /** What the method's {@code @CacheEntry} gives a value. */
        Lifetime lifetimeOf(@Nullable Object value) {
            EntryExpressions entry = call.method().entry;
            return entry == null ? Lifetime.USUAL : entry.lifetimeOf(this, value);
        }

        private void noteEvictedIds() {
            IdsParameter parameter = evictedParameter();
            List<@Nullable Object> ids = parameter == null ? null : parameter.idsIn(givenArgs);
            evictedIds = ids == null ? evictedIds : ids;
        }

        /** Null unless this is a {@code @CacheEvictEach}. */
        private @Nullable IdsParameter evictedParameter() {
            CorralAnnotations corrals = call.method().corrals;
            return corrals == null || corrals.evictEach.isEmpty() ? null : corrals.evictEach.get(getOperation());
        }

        Collection<? extends Cache> caches() {
            return super.getCaches();
        }

        boolean isCacheable() {
            return getOperation().getClass() == CacheableOperation.class;
        }

        boolean applies() {
            return super.isConditionPassing(null);
        }

        /** Whether this is a {@code @CachePut} that may need the method to run, even on a hit. */
        boolean mayPut() {
            // Spring remembers a condition's answer, and has its own time for asking. So a copy is asked.
            return getOperation() instanceof CachePutOperation put
                    && (put.getCondition().contains("#result") || new Operation(metadata, givenArgs, call).applies());
        }

        Object key() {
            Object key = generateKey(null);
            if (key == null) {
                throw new IllegalArgumentException("Null key returned for cache operation [" + getOperation()
                        + "]. A key that names a parameter needs the compiler's -parameters flag.");
            }
            return key;
        }

        Stream<@Nullable Object> arguments() {
            return Arrays.stream(givenArgs);
        }

        boolean accepts(@Nullable Object value) {
            return canPutToCache(value);
        }

        /** The key in each of its caches, which are all Corral's, unless nothing can be cached under it there. */
        List<CacheKey> keysFor(Object key) {
            List<CacheKey> keys = new ArrayList<>(1);
            for (Cache cache : caches()) {
                CacheKey named = CacheKey.of(((CorralCache) cache).named(), key, this);
                if (named != null) {
                    keys.add(named);
                }
            }
            return keys;
        }

        /** Whether the annotation alone decides its caches. */
        boolean hasFixedCaches() {
            Object resolver = getCacheResolver();
            return getOperation().getCacheResolver().isEmpty()
                    && getOperation().getCacheManager().isEmpty()
                    && resolver != null
                    && resolver.getClass() == SimpleCacheResolver.class
                    && ((SimpleCacheResolver) resolver).getCacheManager() instanceof CorralCacheManager;
        }

        Shortcut newShortcut() {
            String name = getOperation().getKeyGenerator();
            return new Shortcut(
                    getOperation(),
                    ((CorralCache) caches().iterator().next()).named(),
                    name.isBlank() ? getKeyGenerator() : getBean(name, KeyGenerator.class),
                    new CallContext.Shared(getMethod(), call.getTargetClass(), caches(), beans));
        }
    }
}
