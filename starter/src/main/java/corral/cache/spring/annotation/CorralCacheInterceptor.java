package corral.cache.spring.annotation;

import corral.cache.Result;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.cache.interceptor.SimpleKeyGenerator;
import org.springframework.core.MethodClassKey;
import org.springframework.util.function.SingletonSupplier;

/**
 * Takes the place of Spring's interceptor, and changes one thing in it.
 *
 * <p>Spring serves {@code @Cacheable} with a get and later a put, and no cache can keep a herd out of the gap between
 * them. So Spring is told that the condition of each {@code @Cacheable} has failed. It carries out the other
 * annotations as usual and asks for the method to be run, and that request is answered by a {@link SyncCaller} or an
 * {@link AsyncCaller}. Conditions,
 * keys, {@code unless} and the choice of caches are still all worked out by Spring.
 */
@SuppressWarnings("serial")
final class CorralCacheInterceptor extends CacheInterceptor {

    private final Map<MethodClassKey, CachedMethod> methods = new ConcurrentHashMap<>();
    private final Supplier<Transactions> transactions;

    CorralCacheInterceptor(CacheInterceptor original, BeanFactory beans) {
        configure(original::getErrorHandler, original::getKeyGenerator, original::getCacheResolver, null);
        setCacheOperationSource(original.getCacheOperationSource());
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
        Result<Object> hit = method.shortcutHit(invocation.getArguments());
        if (hit != null) {
            return method.wrap(ValueType.valueIn(hit.value()));
        }
        InterceptedCall call = new InterceptedCall(this, method, (ProxyMethodInvocation) invocation, target);
        try {
            // The call stands in for its target, which is how it reaches getOperationContext.
            return call.finish(execute(call, call, invocation.getMethod(), invocation.getArguments()));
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
        return context;
    }

    private CachedMethod cachedMethod(Method method, Class<?> targetClass) {
        MethodClassKey key = new MethodClassKey(method, targetClass);
        CachedMethod known = methods.get(key);
        return known != null ? known : methods.computeIfAbsent(key, absent -> new CachedMethod(method, targetClass));
    }

    /** One annotation of one call. It opens up what Spring can say about it. */
    final class Operation extends CacheOperationContext {

        private final CacheOperationMetadata metadata;
        private final @Nullable Object[] givenArgs;
        private final InterceptedCall call;

        private Operation(CacheOperationMetadata metadata, @Nullable Object[] args, InterceptedCall call) {
            super(metadata, args, call.target());
            this.metadata = metadata;
            this.givenArgs = args;
            this.call = call;
        }

        @Override
        protected boolean isConditionPassing(@Nullable Object result) {
            return !(isCacheable() && call.readsThroughEngine()) && super.isConditionPassing(result);
        }

        @Override
        protected Collection<? extends Cache> getCaches() {
            return call.use(super.getCaches());
        }

        Collection<? extends Cache> caches() {
            return super.getCaches();
        }

        boolean isCacheable() {
            return getOperation() instanceof CacheableOperation;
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

        /** Whether the annotation alone decides the cache, and the arguments alone a key that it does not give. */
        boolean usesDefaults() {
            CacheOperation operation = getOperation();
            Object resolver = getCacheResolver();
            return (operation.getKeyGenerator() + operation.getCacheResolver() + operation.getCacheManager()).isEmpty()
                    && (!operation.getKey().isEmpty() || getKeyGenerator().getClass() == SimpleKeyGenerator.class)
                    && resolver != null
                    && resolver.getClass() == SimpleCacheResolver.class
                    && ((SimpleCacheResolver) resolver).getCacheManager() instanceof CorralCacheManager;
        }
    }
}
