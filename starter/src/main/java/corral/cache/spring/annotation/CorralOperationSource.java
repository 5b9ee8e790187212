package corral.cache.spring.annotation;

import corral.cache.internal.Warnings;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.core.MethodClassKey;

/**
 * Adds Corral's annotations to those that Spring reads. Corral's interceptor gets them from {@link #forCorral}.
 *
 * <p>Spring's own interceptor gets operations that are safe with any cache: a method with {@code @CacheableEach} or
 * {@code @CacheEntry} is not cached, so no entry has a tag, and {@code @CacheEvictEach} clears the cache.
 */
final class CorralOperationSource implements CacheOperationSource {

    /** @param corrals null if the method has none of Corral's annotations */
    private record Found(
            @Nullable CorralAnnotations corrals, List<CacheOperation> forCorral, List<CacheOperation> forOthers) {}

    private final CacheOperationSource springs;
    private final Map<MethodClassKey, Found> called = new ConcurrentHashMap<>();
    private final Warnings warnings = new Warnings();

    CorralOperationSource(CacheOperationSource springs) {
        this.springs = springs;
    }

    @Override
    public boolean isCandidateClass(Class<?> targetClass) {
        return springs.isCandidateClass(targetClass);
    }

    /** Spring asks this of each bean's methods at start-up, which is when a mistake in an annotation comes out. */
    @Override
    public boolean hasCacheOperations(Method method, @Nullable Class<?> targetClass) {
        return read(method, targetClass) != null || springs.hasCacheOperations(method, targetClass);
    }

    @Override
    public Collection<CacheOperation> getCacheOperations(Method method, @Nullable Class<?> targetClass) {
        Found found = find(method, targetClass);
        CorralAnnotations corrals = found.corrals();
        if (corrals != null && (corrals.entry != null || corrals.each != null)) {
            warnings.oncePerCause(
                    "Corral is not serving the annotations, so the method {}.{} is not cached.",
                    method.getDeclaringClass().getName(),
                    method.getName());
        }
        return found.forOthers();
    }

    CacheOperationSource forCorral() {
        return (method, targetClass) -> find(method, targetClass).forCorral();
    }

    @Nullable
    CorralAnnotations annotationsOn(Method method, Class<?> targetClass) {
        return find(method, targetClass).corrals();
    }

    private Found find(Method method, @Nullable Class<?> targetClass) {
        return called.computeIfAbsent(new MethodClassKey(method, targetClass), absent -> {
            List<CacheOperation> own = springsOn(method, targetClass);
            CorralAnnotations corrals = read(method, targetClass);
            if (corrals == null) {
                return new Found(null, own, own);
            }
            Stream<CacheOperation> safe =
                    corrals.entry == null ? own.stream() : own.stream().flatMap(CorralOperationSource::withoutStoring);
            return new Found(
                    corrals,
                    Stream.concat(own.stream(), corrals.operations().stream()).toList(),
                    Stream.concat(safe, corrals.evictEach.keySet().stream()).toList());
        });
    }

    private @Nullable CorralAnnotations read(Method method, @Nullable Class<?> targetClass) {
        Class<?> type = targetClass == null ? method.getDeclaringClass() : targetClass;
        return CorralAnnotations.on(method, type, () -> springsOn(method, targetClass));
    }

    private List<CacheOperation> springsOn(Method method, @Nullable Class<?> targetClass) {
        return List.copyOf(Objects.requireNonNullElse(springs.getCacheOperations(method, targetClass), List.of()));
    }

    /** A put becomes an eviction, and a {@code @Cacheable} nothing. */
    private static Stream<CacheOperation> withoutStoring(CacheOperation operation) {
        if (!(operation instanceof CachePutOperation)) {
            return operation instanceof CacheEvictOperation ? Stream.of(operation) : Stream.empty();
        }
        CacheEvictOperation.Builder eviction = like(operation, new CacheEvictOperation.Builder());
        eviction.setKey(operation.getKey());
        eviction.setKeyGenerator(operation.getKeyGenerator());
        eviction.setCondition(operation.getCondition());
        return Stream.of(eviction.build());
    }

    /** Gives the builder the caches of an operation. */
    static <B extends CacheOperation.Builder> B like(CacheOperation operation, B builder) {
        builder.setName(operation.getName());
        builder.setCacheNames(operation.getCacheNames().toArray(String[]::new));
        builder.setCacheManager(operation.getCacheManager());
        builder.setCacheResolver(operation.getCacheResolver());
        return builder;
    }
}
