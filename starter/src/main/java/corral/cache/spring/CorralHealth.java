package corral.cache.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/**
 * Makes the {@code corral} health indicator. It stays up when Redis or a cache's source is away, because the
 * instance still answers, and it reports without probing. It is a proxy, because Boot 3 and 4 have the same health types in
 * different packages.
 */
final class CorralHealth implements FactoryBean<Object>, BeanFactoryAware {

    static final class IsEnabled implements Condition {

        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            boolean byDefault = environment.getProperty("management.health.defaults.enabled", Boolean.class, true);
            return PACKAGE != null
                    && environment.getProperty("management.health.corral.enabled", Boolean.class, byDefault);
        }
    }

    /** Null if the host has no actuator. */
    static final @Nullable String PACKAGE = Stream.of(
                    "org.springframework.boot.health.contributor", "org.springframework.boot.actuate.health")
            .filter(name -> ClassUtils.isPresent(name + ".HealthIndicator", CorralHealth.class.getClassLoader()))
            .findFirst()
            .orElse(null);

    /** Spring makes a FactoryBean very early, to learn its type, so it must not depend on other beans. */
    private @Nullable BeanFactory beans;

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public Class<?> getObjectType() {
        return bootType("HealthIndicator");
    }

    @Override
    public Object getObject() {
        InvocationHandler handler = (proxy, method, arguments) -> {
            if (method.isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            return switch (method.getName()) {
                case "health" -> health();
                case "equals" -> proxy == arguments[0];
                default -> method.invoke(this, arguments);
            };
        };
        return Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {getObjectType()}, handler);
    }

    /** UNKNOWN leaves the application's own status as it is. */
    private Object health() throws ReflectiveOperationException {
        CacheOperations operations = Objects.requireNonNull(beans).getBean(CacheOperations.class);
        String notServing = beans.getBean(Status.class).notServing();
        Map<String, Object> details =
                new LinkedHashMap<>(notServing == null ? Map.of() : Map.of("warning", notServing));
        operations.names().forEach(name -> details.put(name, operations.health(name)));
        Object builder = bootType("Health")
                .getMethod("status", String.class)
                .invoke(null, notServing == null ? "UP" : "UNKNOWN");
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, details);
        return builder.getClass().getMethod("build").invoke(builder);
    }

    private static Class<?> bootType(String name) {
        return ClassUtils.resolveClassName(PACKAGE + "." + name, CorralHealth.class.getClassLoader());
    }
}
