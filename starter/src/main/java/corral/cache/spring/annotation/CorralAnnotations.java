package corral.cache.spring.annotation;

import corral.cache.annotation.CacheEntry;
import corral.cache.annotation.CacheEvictEach;
import corral.cache.annotation.CacheEvictTags;
import corral.cache.annotation.CacheableEach;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheableOperation;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ClassUtils;

/**
 * Corral's own annotations on one method, as operations of Spring's. So Spring resolves their caches, tests their conditions
 * and times their evictions. Making it throws IllegalStateException if one of them cannot work.
 */
final class CorralAnnotations {

    /** A {@code @CacheableEach}. Spring looks for its operations by their exact class, so it leaves this one alone. */
    static final class EachOperation extends CacheableOperation {
        EachOperation(Builder builder) {
            super(builder);
        }
    }

    /** Begins the name of the operation that evicts tags. */
    private static final String TAGS = "@CacheEvictTags of ";

    final @Nullable CacheEntry entry;
    final @Nullable EachOperation each;
    final @Nullable BatchSignature batch;

    // To Spring these evict all entries. Corral's interceptor gives it a cache whose clear does what they mean.
    final Map<CacheOperation, IdsParameter> evictEach = new LinkedHashMap<>();
    private final List<CacheOperation> evictTags;

    private final Method method;

    private CorralAnnotations(Method method, Class<?> targetClass, Collection<CacheOperation> springs) {
        this.method = method;
        this.entry = findOne(CacheEntry.class);
        CacheableEach reads = findOne(CacheableEach.class);
        this.each = reads == null ? null : operationOf(reads);
        this.batch = reads == null ? null : new BatchSignature(method, targetClass, reads);
        for (CacheEvictEach evicts : find(CacheEvictEach.class)) {
            evictEach.put(operationOf(evicts), IdsParameter.of(method, targetClass, evicts.ids()));
        }
        this.evictTags = find(CacheEvictTags.class).stream()
                .<CacheOperation>map(this::operationOf)
                .toList();
        boolean springStores = springs.stream().anyMatch(operation -> !(operation instanceof CacheEvictOperation));
        require(reads == null || !springStores, "@CacheableEach cannot be combined with @Cacheable or @CachePut.");
        require(
                entry == null || reads != null || springStores,
                "@CacheEntry needs a @Cacheable, @CachePut or @CacheableEach.");
        if (entry != null) {
            parse(
                    entry.tags(),
                    entry.ttl().contains("${") || EntryExpressions.durationIn(entry.ttl()) != null ? "" : entry.ttl());
        }
    }

    /**
     * Returns null if the method has none of them.
     *
     * @param springs the operations of Spring's own annotations on it
     */
    static @Nullable CorralAnnotations on(
            Method called, Class<?> targetClass, Supplier<Collection<CacheOperation>> springs) {
        // As Spring does, it looks at the called method too, for a class that inherits what its interface declares.
        Method method = Stream.of(AopUtils.getMostSpecificMethod(called, targetClass), called)
                .filter(candidate -> Stream.of(
                                CacheEntry.class, CacheableEach.class, CacheEvictEach.class, CacheEvictTags.class)
                        .anyMatch(annotationsOn(candidate)::isPresent))
                .findFirst()
                .orElse(null);
        if (method == null) {
            return null;
        }
        try {
            return new CorralAnnotations(method, targetClass, springs.get());
        } catch (IllegalArgumentException cannotWork) {
            throw new IllegalStateException("The cache annotations on %s cannot work. %s"
                    .formatted(ClassUtils.getQualifiedMethodName(called), cannotWork.getMessage()));
        }
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }

    List<CacheOperation> operations() {
        return Stream.of(Stream.<CacheOperation>ofNullable(each), evictEach.keySet().stream(), evictTags.stream())
                .flatMap(Function.identity())
                .toList();
    }

    static boolean evictsTags(CacheOperation operation) {
        return operation.getName().startsWith(TAGS);
    }

    private EachOperation operationOf(CacheableEach annotation) {
        parse(annotation.key(), annotation.condition(), annotation.unless(), annotation.resultId());
        CacheableOperation.Builder builder = new CacheableOperation.Builder();
        describe(builder, annotation.cacheNames(), annotation.key(), annotation.condition());
        require(builder.getCacheNames().size() <= 1, "@CacheableEach takes one cache.");
        builder.setUnless(annotation.unless());
        return new EachOperation(builder);
    }

    private CacheEvictOperation operationOf(CacheEvictEach annotation) {
        parse(annotation.key(), annotation.condition());
        CacheEvictOperation.Builder builder = new CacheEvictOperation.Builder();
        describe(builder, annotation.cacheNames(), annotation.key(), annotation.condition());
        builder.setCacheWide(true);
        builder.setBeforeInvocation(annotation.beforeInvocation());
        return builder.build();
    }

    private CacheEvictOperation operationOf(CacheEvictTags annotation) {
        require(!annotation.value().isBlank(), "@CacheEvictTags needs an expression.");
        require(
                !annotation.beforeInvocation() || !annotation.value().matches("(?s).*#result\\b.*"),
                "Before the invocation there is no #result.");
        parse(annotation.value(), annotation.condition());
        CacheEvictOperation.Builder builder = new CacheEvictOperation.Builder();
        builder.setName(TAGS + method);
        builder.setKey(annotation.value());
        builder.setCondition(annotation.condition());
        builder.setCacheWide(true);
        builder.setBeforeInvocation(annotation.beforeInvocation());
        return builder.build();
    }

    /** What the annotation leaves open comes from the class's {@code @CacheConfig}, as it does for Spring's own. */
    private void describe(CacheOperation.Builder builder, String[] cacheNames, String key, String condition) {
        builder.setName(method.toString());
        builder.setKey(key);
        builder.setCondition(condition);
        builder.setCacheNames(cacheNames);
        CacheConfig config = AnnotatedElementUtils.findMergedAnnotation(method.getDeclaringClass(), CacheConfig.class);
        if (config != null) {
            builder.setCacheNames(cacheNames.length == 0 ? config.cacheNames() : cacheNames);
            builder.setKeyGenerator(key.isEmpty() ? config.keyGenerator() : "");
            builder.setCacheResolver(config.cacheResolver());
            builder.setCacheManager(config.cacheManager());
        }
        require(
                !builder.getCacheNames().isEmpty()
                        || !builder.getCacheResolver().isEmpty(),
                "Name a cache in the annotation, or in the class's @CacheConfig.");
    }

    private static void parse(String... expressions) {
        for (String expression : expressions) {
            try {
                if (!expression.isBlank()) {
                    new SpelExpressionParser().parseExpression(expression);
                }
            } catch (ParseException | IllegalStateException malformed) {
                throw new IllegalArgumentException("\"%s\" is not an expression. Text in one needs single quotes. %s"
                        .formatted(expression, malformed.getMessage()));
            }
        }
    }

    private <A extends Annotation> @Nullable A findOne(Class<A> type) {
        List<A> found = find(type);
        require(found.size() <= 1, "It has @%s twice.".formatted(type.getSimpleName()));
        return found.isEmpty() ? null : found.get(0);
    }

    /** There may be several, on annotations of the host's own. Those on the method hide those that it inherits. */
    private <A extends Annotation> List<A> find(Class<A> type) {
        return annotationsOn(method).stream(type)
                .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
                .map(MergedAnnotation::synthesize)
                .toList();
    }

    private static MergedAnnotations annotationsOn(Method method) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }
}
