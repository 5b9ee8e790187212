package corral.cache.spring.annotation;

import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/**
 * Works out the condition and the key of a method whose only cache annotation is a {@code @Cacheable}. Spring would set up
 * all that any mix of annotations needs, on each call, and that is most of what a hit would cost.
 */
final class Shortcut {

    final CacheOperation operation;

    /** The first of its caches, which is the only one that a plain hit can come from. */
    final NamedCache cache;

    private final CallContext.Shared shared;
    private final KeyGenerator generator;
    private final @Nullable Expression condition;
    private final @Nullable Expression key;

    /** Of the argument that the key's expression merely names, or -1. */
    private final int keyArgument;

    Shortcut(CacheOperation operation, NamedCache cache, KeyGenerator generator, CallContext.Shared shared) {
        this.operation = operation;
        this.cache = cache;
        this.shared = shared;
        this.generator = generator;
        this.condition = parse(operation.getCondition());
        this.key = parse(operation.getKey());
        String text = operation.getKey().strip();
        this.keyArgument = text.startsWith("#") ? shared.indexOf(text.substring(1)) : -1;
    }

    boolean applies(Object target, @Nullable Object[] arguments) {
        return condition == null
                || Boolean.TRUE.equals(condition.getValue(new CallContext(shared, target, arguments), Boolean.class));
    }

    @Nullable
    Object keyOf(Object target, @Nullable Object[] arguments) {
        if (key == null) {
            return generator.generate(target, shared.method, arguments);
        }
        return keyArgument >= 0 ? arguments[keyArgument] : key.getValue(new CallContext(shared, target, arguments));
    }

    private static @Nullable Expression parse(String expression) {
        return expression.isBlank() ? null : new SpelExpressionParser().parseExpression(expression);
    }
}
