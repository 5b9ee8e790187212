package corral.cache.spring.annotation;

import corral.cache.internal.Batch;
import corral.cache.internal.Claim;
import corral.cache.spring.annotation.BatchCall.Item;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One subscription to a {@link BatchCall} that returns a future or a publisher. It does as {@link AsyncCaller} does for one key. */
final class AsyncBatch extends BatchCall.OfItems implements Batch.Async<Item, Object> {

    private final BatchCall call;
    private final AsyncType type;
    private final ContextView context;
    private final Map<Item, DetachedCaller> callers = new HashMap<>();
    private volatile boolean hadCallersPrefix;

    private AsyncBatch(BatchCall call, List<Item> missing, AsyncType type, ContextView context, Origin origin) {
        call.super();
        this.call = call;
        this.type = type;
        this.context = context;
        Claim<?> enclosing = origin.enclosingLoadIn(context);
        for (Item item : missing) {
            callers.put(
                    item,
                    new DetachedCaller(
                            call.callOf(item), enclosing, key -> hadCallersPrefix && key.hasSameArguments(), false));
        }
    }

    /** Nothing happens before a subscription, nor before the call's early evictions are made. */
    static Object get(BatchCall call, AsyncType type, AsyncWrites writes) {
        Origin origin = Origin.here(call.cache);
        return type.defer(context -> writes.then(() -> answer(call.again(), type, context, origin)));
    }

    private static Flux<Object> answer(BatchCall call, AsyncType type, ContextView context, Origin origin) {
        ReactiveTransaction reactive = ReactiveTransaction.in(context);
        boolean hasWritten =
                (reactive != null && reactive.hasWritten()) || call.isChangedIn(call.cache.transactions.current());
        List<Item> missing = hasWritten ? call.items() : call.withoutHits();
        Mono<?> found;
        if (missing.isEmpty()) {
            found = Mono.empty();
        } else if (hasWritten || reactive != null) {
            if (reactive != null) {
                ReactiveTransaction.warnNotCached(
                        call.cache, call.callOf(missing.get(0)).name());
            }
            found = load(call, missing, type).doOnNext(values -> values.forEach(BatchCall::found));
        } else {
            AsyncBatch batch = new AsyncBatch(call, missing, type, context, origin);
            found = Mono.create(subscriber -> {
                var unused = call.cache
                        .engine
                        .batches()
                        .readLater(missing, batch, origin.context(), BatchCall::found)
                        .whenComplete((done, failure) -> {
                            if (failure == null) {
                                subscriber.success();
                            } else {
                                subscriber.error(AsyncType.ownFailureIn(failure));
                            }
                        });
            });
        }
        return found.thenMany(Flux.defer(() -> type.elementsOf(call.result())));
    }

    private static Mono<Map<Item, @Nullable Object>> load(BatchCall call, List<Item> some, AsyncType type) {
        return type.run(() -> call.run(some))
                .collectList()
                .map(elements -> call.valuesOf(some, type.valueOf(elements)));
    }

    @Override
    public DetachedCaller callerOf(Item item) {
        return Objects.requireNonNull(callers.get(item));
    }

    @Override
    public CompletableFuture<Map<Item, ? extends @Nullable Object>> startLoad(List<Item> some, Claim<Object> claim) {
        CompletableFuture<Map<Item, ? extends @Nullable Object>> values = new CompletableFuture<>();
        var unused = load(call, some, type)
                .doFirst(() -> hadCallersPrefix = callerOf(some.get(0)).key.hasThisThreadsPrefix())
                .contextWrite(Context.of(context).put(Claim.class, claim))
                .subscribe(values::complete, failure -> values.completeExceptionally(new ThrowableWrapper(failure)));
        return values;
    }
}
