package corral.cache.spring.annotation;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.Cache;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.ConstructorResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeComparator;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/**
 * What a {@link Shortcut}'s expression can read during one call. That is the same as in Spring's context, which is dear to
 * make: it copies its resolvers, and puts each argument into a map under three names.
 */
final class CallContext implements EvaluationContext {

    /** What is the same for every call of one method. */
    static final class Shared {

        final Method method;

        private final Class<?> targetClass;
        private final Collection<? extends Cache> caches;
        private final Map<String, Integer> indexes = new HashMap<>();
        private final StandardEvaluationContext standard = new StandardEvaluationContext();

        Shared(Method method, Class<?> targetClass, Collection<? extends Cache> caches, ConfigurableBeanFactory beans) {
            this.method = method;
            this.targetClass = targetClass;
            this.caches = caches;
            standard.setBeanResolver(new BeanFactoryResolver(beans));
            standard.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
            // The methods of a JDK proxy, such as an HTTP client, have no names for their parameters.
            Method named =
                    Proxy.isProxyClass(targetClass) ? method : AopUtils.getMostSpecificMethod(method, targetClass);
            @Nullable String[] names = new DefaultParameterNameDiscoverer().getParameterNames(named);
            // Of two arguments that answer to one name, Spring takes the later.
            for (int i = 0; i < (names == null ? method.getParameterCount() : names.length); i++) {
                indexes.put("a" + i, i);
                indexes.put("p" + i, i);
                indexes.put(names == null ? "p" + i : String.valueOf(names[i]), i);
            }
            indexes.remove("root");
        }

        /** Of the argument that has this name in an expression, or -1. */
        int indexOf(String variable) {
            return indexes.getOrDefault(variable, -1);
        }
    }

    /** An expression's {@code #root}, with the getters that Spring's has. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Root(
            Collection<? extends Cache> getCaches,
            Method getMethod,
            @Nullable Object[] getArgs,
            Object getTarget,
            Class<?> getTargetClass) {

        public String getMethodName() {
            return getMethod.getName();
        }
    }

    private final Shared shared;
    private final Object target;
    private final @Nullable Object[] arguments;

    /** Null until the expression assigns to a variable. */
    private @Nullable Map<String, @Nullable Object> assigned;

    CallContext(Shared shared, Object target, @Nullable Object[] arguments) {
        this.shared = shared;
        this.target = target;
        this.arguments = arguments;
    }

    @Override
    public TypedValue getRootObject() {
        return new TypedValue(new Root(shared.caches, shared.method, arguments, target, shared.targetClass));
    }

    @Override
    public @Nullable Object lookupVariable(String name) {
        if (assigned != null && assigned.containsKey(name)) {
            return assigned.get(name);
        }
        int index = shared.indexOf(name);
        return index < 0 ? null : arguments[index];
    }

    @Override
    public void setVariable(String name, @Nullable Object value) {
        assigned = assigned == null ? new HashMap<>() : assigned;
        assigned.put(name, value);
    }

    @Override
    public List<PropertyAccessor> getPropertyAccessors() {
        return shared.standard.getPropertyAccessors();
    }

    @Override
    public List<ConstructorResolver> getConstructorResolvers() {
        return shared.standard.getConstructorResolvers();
    }

    @Override
    public List<MethodResolver> getMethodResolvers() {
        return shared.standard.getMethodResolvers();
    }

    @Override
    public @Nullable BeanResolver getBeanResolver() {
        return shared.standard.getBeanResolver();
    }

    @Override
    public TypeLocator getTypeLocator() {
        return shared.standard.getTypeLocator();
    }

    @Override
    public TypeConverter getTypeConverter() {
        return shared.standard.getTypeConverter();
    }

    @Override
    public TypeComparator getTypeComparator() {
        return shared.standard.getTypeComparator();
    }

    @Override
    public OperatorOverloader getOperatorOverloader() {
        return shared.standard.getOperatorOverloader();
    }
}
