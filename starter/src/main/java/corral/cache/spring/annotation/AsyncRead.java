package corral.cache.spring.annotation;

import corral.cache.Result;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A read for a method that returns a future or a publisher. A plain hit is answered at once. Otherwise a worker goes
 * through the engine, and starts the method if that falls to this call, with the subscriber's Reactor context.
 *
 * @param method throws only {@link ThrowableWrapper}
 */
record AsyncRead(Read read, AsyncType type, Supplier<@Nullable Object> method) {

    /** Nothing happens before a subscription, nor before the call's early evictions are made. */
    Flux<Object> after(AsyncWrites writes) {
        return writes.done()
                .thenMany(Flux.deferContextual(
                        context -> new AsyncRead(read.within(context), type, method).answer(context)));
    }

    private Flux<Object> answer(ContextView context) {
        ReactiveTransaction reactive = ReactiveTransaction.in(context);
        Result<Object> hit = reactive != null && reactive.hasWritten() ? null : read.plainHit();
        if (hit != null) {
            return Flux.fromIterable(type.elementsOf(hit.value()));
        }
        if (reactive != null) {
            read.cache.notices.once(
                    "What {} loads inside a reactive transaction is not cached, because it may not be committed.",
                    read.caller);
            return own();
        }
        Transaction transaction = read.cache.transactions.current();
        for (Place place : read.places) {
            if (transaction != null && transaction.hasChanged(place.cache(), place.text())) {
                ValueWrapper put = transaction.find(place.cache(), place.text());
                return put == null || !read.fits(put.get()) ? own() : Flux.fromIterable(type.elementsOf(put.get()));
            }
        }
        if (read.isInsideOwnLoad()) {
            return own();
        }
        String key = read.mayBeInsideALoad() ? null : read.places.get(0).text();
        return Flux.create(sink -> read.cache.workers.takeTurn(key, new Subscriber(sink, context)));
    }

    private Flux<Object> own() {
        return Flux.defer(() -> type.toFlux(method.get())).onErrorMap(ThrowableWrapper.class, Futures::causeOf);
    }

    /** One subscription's way through the engine. If it cancels, the load goes on for the others. */
    private final class Subscriber implements Workers.Turn {

        private final FluxSink<Object> sink;
        private final ContextView context;
        private volatile boolean streamed;
        private @Nullable CompletableFuture<Loaded> own;

        Subscriber(FluxSink<Object> sink, ContextView context) {
            this.sink = sink;
            this.context = context;
        }

        @Override
        public void run(Runnable endTurn) {
            CompletableFuture<@Nullable Object> answer = new CompletableFuture<>();
            Futures.complete(answer, () -> read.fetch(() -> load(endTurn), null));
            endTurn.run();
            // The engine may answer a failure with an older value, but not once a part of the new one has gone out.
            boolean withheld = !answer.isCompletedExceptionally() && answer.join() == Loaded.WITHHELD.value();
            emit(own != null && (streamed || withheld) ? own.thenApply(Loaded::value) : answer);
        }

        @Override
        public void runWithoutWorker() {
            read.cache.notices.once(
                    "A call of {} goes past cache '{}', which has no thread free.", read.caller, read.cache.name());
            emit(start().thenApply(Loaded::value));
        }

        private Loaded load(Runnable endTurn) {
            return read.running(() -> {
                endTurn.run();
                own = start();
                return read.cache.await(own);
            });
        }

        private CompletableFuture<Loaded> start() {
            return own().map(element -> type.hasMany() ? stream(element) : element)
                    .collectList()
                    .map(elements -> read.judge(type.valueOf(elements)))
                    .onErrorMap(ThrowableWrapper::new)
                    .contextWrite(Context.of(context).put(Read.class, read))
                    .toFuture();
        }

        /** The subscriber gets each element as it comes, and may change it, so a copy is kept. */
        private Object stream(Object element) {
            Object copy = read.cache.copyOrSame(element);
            streamed = true;
            sink.next(element);
            return copy;
        }

        private void emit(CompletableFuture<@Nullable Object> result) {
            var unused = result.whenComplete((value, failure) -> {
                if (failure != null) {
                    Throwable cause = failure instanceof CompletionException ? Futures.causeOf(failure) : failure;
                    sink.error(cause instanceof ThrowableWrapper wrapper ? wrapper.getOriginal() : cause);
                    return;
                }
                if (!streamed) {
                    type.elementsOf(value).forEach(sink::next);
                }
                sink.complete();
            });
        }
    }
}
