package corral.cache.spring.annotation;

import corral.cache.annotation.CacheEntry;
import corral.cache.internal.Warnings;
import corral.cache.spring.annotation.CorralCacheInterceptor.Operation;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What stays the same from one call of an annotated method to the next. */
final class CachedMethod {

    final Method method;
    final Class<?> targetClass;

    /** Null unless the method returns a future or a publisher. */
    final @Nullable AsyncType async;

    final ValueType valueType;
    /** Null if it has none of Corral's own annotations. */
    final @Nullable CorralAnnotations corrals;

    /** Null if it has no {@code @CacheEntry}. */
    final @Nullable EntryExpressions entry;

    final Warnings warnings = new Warnings();
    /** Null unless the method can have one, and has been called. */
    volatile @Nullable Shortcut shortcut;

    private final Type resultType;
    private final boolean optional;
    private volatile boolean resultAllowed;
    private volatile boolean shortcutSought;

    CachedMethod(
            Method method,
            Class<?> targetClass,
            @Nullable CorralAnnotations corrals,
            UnaryOperator<String> placeholders) {
        this.corrals = corrals;
        CacheEntry annotation = corrals == null ? null : corrals.entry;
        this.entry = annotation == null
                ? null
                : new EntryExpressions(
                        ClassUtils.getQualifiedMethodName(method),
                        placeholders.apply(annotation.ttl()),
                        annotation.tags());
        this.method = method;
        this.targetClass = targetClass;
        this.optional = method.getReturnType() == Optional.class;
        MethodParameter result = new MethodParameter(method, -1).withContainingClass(targetClass);
        this.resultType = GenericTypeResolver.resolveType(result.getGenericParameterType(), targetClass);
        AsyncType declared = AsyncType.of(result.getParameterType());
        boolean suspends = KotlinDetector.isSuspendingFunction(method);
        // To advice, a suspending function returns a Mono of its result, or a Flux in place of a Flow.
        boolean flows = declared != null && declared.hasMany();
        this.async = suspends ? AsyncType.of(flows ? Flux.class : Mono.class) : declared;
        this.valueType = ValueType.of(ResolvableType.forMethodParameter(result), suspends && !flows ? null : declared);
    }

    /** Lets the classes that the method is declared to return be read from Redis. */
    void allowResult(Operation operation) {
        if (!resultAllowed && !(operation.getOperation() instanceof CacheEvictOperation)) {
            for (Cache cache : operation.caches()) {
                if (cache instanceof CorralCache ours) {
                    ours.named().allow(resultType);
                    resultAllowed = true;
                }
            }
        }
    }

    /** Learns from a call that Spring has accepted and interpreted. */
    void findShortcut(List<Operation> operations) {
        if (!shortcutSought) {
            Operation only = operations.get(0);
            if (operations.size() == 1 && only.isCacheable() && only.hasFixedCaches() && !method.isVarArgs()) {
                shortcut = only.newShortcut();
            }
            shortcutSought = true;
        }
    }

    /** Spring caches what an {@code Optional} holds. */
    @Nullable
    Object wrap(@Nullable Object value) {
        return optional && !(value instanceof Optional) ? Optional.ofNullable(value) : value;
    }

    @Override
    public String toString() {
        return method.getDeclaringClass().getName() + "." + method.getName();
    }
}
