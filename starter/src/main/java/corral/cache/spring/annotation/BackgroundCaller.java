package corral.cache.spring.annotation;

import corral.cache.internal.Caller;
import corral.cache.internal.Claim;
import corral.cache.internal.Workers;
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
 * Repeats a call on a worker, for {@code refresh: background}. It goes through all of the proxy's advice, outer and
 * inner, so it has the method's transaction whichever comes first. Where the caching advice stood, the result is picked
 * up, because outer advice may change it.
 */
final class BackgroundCaller extends MethodCaller implements Caller.Blocking<Object> {

    /** The call as it reached the caching advice. */
    record Invocation(CorralCacheInterceptor interceptor, CachedMethod method, ProxyMethodInvocation original) {}

    /** @param ended completes once the outer advice is done too, which for a publisher may be much later */
    private record Run(CompletableFuture<ValueWrapper> picked, CompletableFuture<?> ended) {}

    private final Invocation invocation;
    private final CachedMethod method;
    private final Advised proxy;

    private BackgroundCaller(CacheableCall call, Invocation invocation, Advised proxy) {
        super(call);
        this.invocation = invocation;
        this.method = invocation.method();
        this.proxy = proxy;
    }

    /** Returns null if the call is to be refreshed by its caller. */
    static @Nullable BackgroundCaller of(CacheableCall call) {
        Invocation invocation = call.repeat();
        if (invocation == null) {
            return null;
        }
        if (invocation.original().getProxy() instanceof Advised proxy) {
            return new BackgroundCaller(call, invocation, proxy);
        }
        call.cache().warn("{} is refreshed by its callers, because its proxy does not show its advice.", call.name());
        return null;
    }

    @Override
    public Object load(String text) {
        CompletableFuture<ValueWrapper> picked = new CompletableFuture<>();
        Class<?> targetClass = Objects.requireNonNullElse(proxy.getTargetClass(), method.targetClass);
        ProxyFactory advice = new ProxyFactory();
        advice.addAdvisors(proxy.getAdvisors());
        List<Object> chain =
                new ArrayList<>(advice.getInterceptorsAndDynamicInterceptionAdvice(method.method, targetClass));
        MethodInterceptor picker = inner -> pick(inner, picked);
        chain.replaceAll(link -> link == invocation.interceptor() ? picker : link);
        try {
            Object result = new ReflectiveMethodInvocation(
                    proxy,
                    invocation.original().getThis(),
                    method.method,
                    arguments(),
                    targetClass,
                    chain) {}.proceed();
            return new Run(
                    picked,
                    method.async == null
                            ? CompletableFuture.completedFuture(true)
                            : method.async.toFlux(result).then().toFuture());
        } catch (Throwable thrown) {
            throw new ThrowableWrapper(thrown);
        }
    }

    @Override
    public void loaded(Claim<Object> claim, @Nullable Object started) {
        Run run = (Run) Objects.requireNonNull(started);
        if (run.ended().isDone()) {
            finish(claim, run);
            return;
        }
        Workers workers = key.engine().workers();
        Workers.Context context = workers.captureContext();
        var unused = run.ended()
                .handle((any, anyFailure) -> true)
                .thenCompose(over -> workers.later(context, () -> finish(claim, run)))
                .exceptionally(failure -> claim.fail(failure) != null);
    }

    @Override
    void keep(CacheKey filled, Claim<Object> claim, @Nullable Object value) {
        if (filled.hasThisThreadsPrefix() && filled.isThisThreadsKey()) {
            claim.complete(value);
        } else {
            claim.discard();
        }
    }

    /** Nobody is waiting for it, so it never goes on in spite of a limit. */
    @Override
    public boolean failsAtLimits() {
        return true;
    }

    private boolean finish(Claim<Object> claim, Run run) {
        run.ended().join();
        if (!run.picked().isDone()) {
            throw new IllegalStateException("Other advice answered for " + method + ", which gave no result.");
        }
        super.loaded(claim, run.picked().join().get());
        return true;
    }

    private @Nullable Object[] arguments() {
        return invocation.original().getArguments().clone();
    }

    private @Nullable Object pick(MethodInvocation inner, CompletableFuture<ValueWrapper> picked) throws Throwable {
        // These are the arguments that the key was made from. Outer advice has already had its way with them once.
        ((ProxyMethodInvocation) inner).setArguments(arguments());
        Object result = inner.proceed();
        NamedCache cache = call.cache();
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
