package corral.cache.spring.annotation;

import java.lang.ref.WeakReference;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.SimpleCacheErrorHandler;
import org.springframework.data.redis.RedisConnectionFailureException;

/** Tells the host's {@link CacheErrorHandler} of a write that Redis has not recorded. */
record ErrorHandling(Supplier<@Nullable CacheErrorHandler> handlers) {

    static ErrorHandling in(BeanFactory beans) {
        return new ErrorHandling(() -> beans.getBeanProvider(CacheAspectSupport.class).stream()
                .map(CacheAspectSupport::getErrorHandler)
                .findFirst()
                .orElse(null));
    }

    /** A long transaction must not keep all its values in memory for this, so the handler may be given null. */
    Runnable ofPut(Cache cache, Object key, @Nullable Object value) {
        WeakReference<@Nullable Object> ifStillThere = new WeakReference<>(value);
        return () -> tell((handler, failure) -> handler.handleCachePutError(failure, cache, key, ifStillThere.get()));
    }

    Runnable ofEviction(Cache cache, Object key) {
        return () -> tell((handler, failure) -> handler.handleCacheEvictError(failure, cache, key));
    }

    Runnable ofClear(Cache cache) {
        return () -> tell((handler, failure) -> handler.handleCacheClearError(failure, cache));
    }

    /** For a write that Spring's interceptor is waiting for. It catches the exception, and calls the handler itself. */
    void throwForInterceptor() {
        tell((handler, failure) -> {
            throw failure;
        });
    }

    /** Spring's default handler would fail the call. A host that has set none gets no failure from an outage. */
    private void tell(BiConsumer<CacheErrorHandler, RuntimeException> call) {
        CacheErrorHandler handler = handlers.get();
        if (handler != null && handler.getClass() != SimpleCacheErrorHandler.class) {
            call.accept(handler, new Unrecorded());
        }
    }

    @SuppressWarnings("serial")
    static final class Unrecorded extends RedisConnectionFailureException {

        Unrecorded() {
            super(
                    "Redis did not record the write. It holds on this instance, and reaches the others when Redis is back.");
        }
    }
}
