package corral.cache.spring.annotation;

import corral.cache.CacheProperties;
import corral.cache.internal.Load;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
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
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.util.ObjectUtils;

/**
 * Repeats a call in the background, for {@code refresh: background}. It goes through all of the proxy's advice, outer
 * and inner, so it has the method's transaction whichever comes first. Where the caching advice stood, the result is
 * picked up, because outer advice may change it.
 */
record BackgroundRefresh(CorralCacheInterceptor interceptor, CachedMethod method, ProxyMethodInvocation call) {

    /** Returns null if the place is to be refreshed by its caller. */
    @Nullable
    Load<Object> of(Place place) {
        if (place.engine().properties().refresh() != CacheProperties.Refresh.BACKGROUND) {
            return null;
        }
        if (!(call.getProxy() instanceof Advised proxy)) {
            method.notices.once("{} is refreshed by its callers, because its proxy does not show its advice.", method);
            return null;
        }
        return new Load<>(key -> run(proxy, place), value -> place.accepts(value) && hasSameKey(place), false);
    }

    /** The caller has gone on, and may have changed an argument. */
    private static boolean hasSameKey(Place place) {
        Operation operation = Objects.requireNonNull(place.operation());
        return place.text().equals(place.cache().textOf(operation.key()));
    }

    private @Nullable Object run(Advised proxy, Place place) {
        CompletableFuture<Loaded> picked = new CompletableFuture<>();
        ProxyFactory advice = new ProxyFactory();
        advice.addAdvisors(proxy.getAdvisors());
        List<Object> chain =
                new ArrayList<>(advice.getInterceptorsAndDynamicInterceptionAdvice(method.method, targetClass(proxy)));
        MethodInterceptor picker = invocation -> pick(invocation, place.cache(), picked);
        chain.replaceAll(link -> link == interceptor ? picker : link);
        try {
            Object result = new ReflectiveMethodInvocation(
                    proxy,
                    call.getThis(),
                    method.method,
                    call.getArguments().clone(),
                    targetClass(proxy),
                    chain) {}.proceed();
            if (method.async != null) {
                method.async
                        .toFlux(result)
                        .then()
                        .block(place.engine().properties().queryTimeout());
            }
        } catch (Throwable thrown) {
            throw new ThrowableWrapper(thrown);
        }
        if (!picked.isDone()) {
            throw new IllegalStateException("Other advice answered for " + method + ", which gave no result.");
        }
        return picked.join().value();
    }

    private Class<?> targetClass(Advised proxy) {
        return Objects.requireNonNullElse(proxy.getTargetClass(), method.targetClass);
    }

    private @Nullable Object pick(MethodInvocation invocation, NamedCache cache, CompletableFuture<Loaded> picked)
            throws Throwable {
        // These are the arguments that the key was made from. Outer advice has already had its way with them once.
        ((ProxyMethodInvocation) invocation).setArguments(call.getArguments().clone());
        Object result = invocation.proceed();
        AsyncType async = method.async;
        if (async == null) {
            Object value = ObjectUtils.unwrapOptional(result);
            picked.complete(new Loaded(value == null ? null : cache.copyOrSame(value), List.of()));
            return result;
        }
        return async.fromFlux(async.toFlux(result).collectList().flatMapIterable(elements -> {
            List<Object> copies = new ArrayList<>(elements);
            copies.replaceAll(cache::copyOrSame);
            picked.complete(new Loaded(async.valueOf(copies), List.of()));
            return elements;
        }));
    }
}
