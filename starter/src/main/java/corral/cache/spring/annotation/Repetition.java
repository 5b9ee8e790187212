package corral.cache.spring.annotation;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.util.ObjectUtils;

/**
 * Makes a call again, on a worker. It goes through all of the proxy's advice, outer and inner, so it has the method's
 * transaction whichever comes first. Where the caching advice stood, the result is picked up, because outer advice may change it.
 *
 * @param original the call as it reached the caching advice
 */
record Repetition(CorralCacheInterceptor interceptor, CachedMethod method, ProxyMethodInvocation original) {

    /** @param ended completes once the outer advice is done too, which for a publisher may be much later */
    record Run(CachedMethod method, CompletableFuture<ValueWrapper> picked, CompletableFuture<?> ended) {

        /** Once it has ended. It throws if the call has failed. */
        @Nullable
        Object result() {
            ended.join();
            if (!picked.isDone()) {
                throw new IllegalStateException("Other advice answered for " + method + ", which gave no result.");
            }
            return picked.join().get();
        }
    }

    boolean isPossible(NamedCache cache) {
        if (!(original.getProxy() instanceof Advised)) {
            cache.warn("{} is refreshed by its callers, because its proxy does not show its advice.", method);
        }
        return original.getProxy() instanceof Advised;
    }

    Run start(NamedCache cache, @Nullable Object[] arguments) {
        Advised proxy = (Advised) original.getProxy();
        CompletableFuture<ValueWrapper> picked = new CompletableFuture<>();
        Class<?> targetClass = Objects.requireNonNullElse(proxy.getTargetClass(), method.targetClass);
        ProxyFactory advice = new ProxyFactory();
        advice.addAdvisors(proxy.getAdvisors());
        List<Object> chain =
                new ArrayList<>(advice.getInterceptorsAndDynamicInterceptionAdvice(method.method, targetClass));
        MethodInterceptor picker = inner -> {
            // These are the arguments that the key was made from. Outer advice has already had its way with them once.
            ((ProxyMethodInvocation) inner).setArguments(arguments.clone());
            return pick(inner, cache, picked);
        };
        chain.replaceAll(link -> link == interceptor ? picker : link);
        try {
            Object result = new ReflectiveMethodInvocation(
                    proxy, original.getThis(), method.method, arguments.clone(), targetClass, chain) {}.proceed();
            return new Run(
                    method,
                    picked,
                    method.async == null
                            ? CompletableFuture.completedFuture(true)
                            : method.async.toFlux(result).then().toFuture());
        } catch (Throwable thrown) {
            throw new ThrowableWrapper(thrown);
        }
    }

    private @Nullable Object pick(MethodInvocation inner, NamedCache cache, CompletableFuture<ValueWrapper> picked)
            throws Throwable {
        Object result = inner.proceed();
        AsyncType async = method.async;
        if (async == null) {
            Object value = ObjectUtils.unwrapOptional(result);
            picked.complete(new SimpleValueWrapper(value == null ? null : cache.copyOrSame(value)));
            return result;
        }
        return async.fromFlux(async.toFlux(result).collectList().flatMapIterable(elements -> {
            List<Object> copies = new ArrayList<>(elements);
            copies.replaceAll(cache::copyOrSame);
            picked.complete(new SimpleValueWrapper(async.valueOf(copies)));
            return elements;
        }));
    }
}
