package corral.cache.spring.annotation;

import corral.cache.internal.Caller;
import corral.cache.internal.Claim;
import corral.cache.internal.Hit;
import corral.cache.internal.Lifetime;
import corral.cache.internal.Workers;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One subscription to a call that returns a future or a publisher. If it falls to this call to load, a worker starts
 * the method, with the subscriber's Reactor context. If the subscriber cancels, the load goes on for the others.
 */
final class AsyncCaller extends MethodCaller implements Caller.Async<Object> {

    private final AsyncType type;
    private final FluxSink<Object> subscriber;
    private final @Nullable Claim<?> enclosingLoad;
    private volatile boolean hadCallersPrefix;
    private volatile boolean streamed;
    private volatile @Nullable Throwable ownFailure;

    private AsyncCaller(
            CacheableCall call, AsyncType type, FluxSink<Object> subscriber, @Nullable Claim<?> enclosingLoad) {
        super(call);
        this.type = type;
        this.subscriber = subscriber;
        this.enclosingLoad = enclosingLoad;
    }

    /** Nothing happens before a subscription, nor before the call's early evictions are made. */
    static Object get(CacheableCall call, AsyncType type, AsyncWrites writes) {
        Origin origin = Origin.here(call.cache());
        return type.defer(context -> writes.then(() -> answer(call, type, context, origin)));
    }

    private static Flux<Object> answer(CacheableCall call, AsyncType type, ContextView context, Origin origin) {
        ReactiveTransaction reactive = ReactiveTransaction.in(context);
        Hit<Object> hit = reactive != null && reactive.hasWritten() ? null : call.plainHit();
        if (hit != null) {
            return type.elementsOf(ValueType.valueIn(hit.value()));
        }
        if (reactive != null) {
            ReactiveTransaction.warnNotCached(call.cache(), call.name());
            return run(call, type);
        }
        Transaction transaction = call.cache().transactions.current();
        for (CacheKey key : call.keys()) {
            if (transaction != null && transaction.hasChanged(key.engine(), key.key())) {
                ValueWrapper put = transaction.find(key.cache(), key.key());
                boolean fits = put != null && call.valueType().fits(put.get());
                return put != null && fits ? type.elementsOf(ValueType.valueIn(put.get())) : run(call, type);
            }
        }
        return Flux.create(subscriber -> read(call, type, subscriber, origin));
    }

    private static void read(CacheableCall call, AsyncType type, FluxSink<Object> subscriber, Origin origin) {
        Workers workers = call.cache().engine.workers();
        Workers.Context context = origin.context();
        Claim<?> enclosing = origin.enclosingLoadIn(subscriber.contextView());
        CompletableFuture<CacheableCall> narrowed = call.keys().size() == 1
                ? CompletableFuture.completedFuture(call)
                : workers.later(context, () -> call.narrowed(key -> true));
        var unused = narrowed.thenCompose(chosen -> new AsyncCaller(chosen, type, subscriber, enclosing).read(context))
                .exceptionally(wrapped -> {
                    subscriber.error(AsyncType.ownFailureIn(wrapped));
                    return null;
                });
    }

    private static Flux<Object> run(CacheableCall call, AsyncType type) {
        return type.run(call.method());
    }

    private CompletableFuture<Void> read(Workers.Context context) {
        return key.engine().readLater(key.key(), this, context).thenAccept(result -> {
            Throwable failure = ownFailure;
            if (!streamed) {
                type.elementsOf(ValueType.valueIn(result.value())).subscribe(subscriber::next);
            } else if (failure != null) {
                // The engine has an older value to stand in, but a part of the new one has already gone out.
                throw new ThrowableWrapper(failure);
            }
            subscriber.complete();
        });
    }

    @Override
    public CompletableFuture<@Nullable Object> startLoad(Claim<Object> claim) {
        CompletableFuture<@Nullable Object> value = new CompletableFuture<>();
        var unused = run(call, type)
                .doFirst(() -> hadCallersPrefix = call.keys().stream().allMatch(CacheKey::hasThisThreadsPrefix))
                .map(element -> type.hasMany() ? stream(element) : element)
                .collectList()
                .contextWrite(Context.of(subscriber.contextView()).put(Claim.class, claim))
                .subscribe(elements -> value.complete(type.valueOf(elements)), failure -> {
                    ownFailure = failure;
                    value.completeExceptionally(new ThrowableWrapper(failure));
                });
        return value;
    }

    @Override
    void keep(CacheKey filled, Claim<Object> claim, @Nullable Object value, Lifetime lifetime) {
        keepIf(hadCallersPrefix && filled.hasSameArguments(), claim, value, lifetime);
    }

    @Override
    public @Nullable Claim<?> enclosingLoad() {
        return enclosingLoad;
    }

    /** The subscriber gets each element as it comes, and may change it, so a copy is kept. */
    private Object stream(Object element) {
        Object copy = call.cache().copyOrSame(element);
        streamed = true;
        subscriber.next(element);
        return copy;
    }
}
