package corral.cache.spring.annotation;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Treats a future, a {@code Mono} and a {@code Flux} alike. As in Spring, many elements are cached as one list. */
record AsyncType(ReactiveAdapter adapter) {

    static final AsyncType FUTURE = Objects.requireNonNull(of(CompletableFuture.class));

    /** Returns null for a type that is neither a future nor a publisher. */
    static @Nullable AsyncType of(Class<?> type) {
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(type);
        return adapter == null ? null : new AsyncType(adapter);
    }

    boolean hasMany() {
        return adapter.isMultiValue();
    }

    boolean isFuture() {
        return adapter.getReactiveType() == CompletionStage.class;
    }

    Flux<Object> toFlux(@Nullable Object result) {
        return result == null ? Flux.empty() : Flux.from(adapter.toPublisher(result));
    }

    /** @param method throws only {@code ThrowableWrapper} */
    Flux<Object> run(Supplier<@Nullable Object> method) {
        return Flux.defer(() -> toFlux(method.get())).onErrorMap(ThrowableWrapper.class, ThrowableWrapper::getOriginal);
    }

    /** What a subscriber is to get, out of the failure of one of the engine's futures. */
    static Throwable ownFailureIn(Throwable wrapped) {
        Throwable cause = Objects.requireNonNullElse(wrapped.getCause(), wrapped);
        return cause instanceof ThrowableWrapper own ? own.getOriginal() : cause;
    }

    Object fromFlux(Flux<Object> elements) {
        return Objects.requireNonNull(adapter.fromPublisher(hasMany() ? elements : elements.singleOrEmpty()));
    }

    /** What the method is to return, if its elements are chosen anew for each subscriber. */
    Object defer(Function<ContextView, Flux<Object>> elements) {
        return Objects.requireNonNull(adapter.fromPublisher(
                hasMany()
                        ? Flux.deferContextual(elements)
                        : Mono.deferContextual(
                                context -> elements.apply(context).singleOrEmpty())));
    }

    @Nullable
    Object valueOf(List<Object> elements) {
        return hasMany() ? elements : elements.stream().findFirst().orElse(null);
    }

    Flux<Object> elementsOf(@Nullable Object value) {
        if (value == null) {
            return Flux.empty();
        }
        return hasMany() && value instanceof Iterable<?> elements ? Flux.fromIterable(elements) : Flux.just(value);
    }
}
