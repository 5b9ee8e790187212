package corral.cache.spring;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The starter brings Spring Data Redis, and with it Boot's check that calls the application down when Redis is. That is
 * untrue if only Corral uses Redis, so the check is then taken out, unless the host's settings ask for it.
 */
record BootRedisHealth(ConfigurableApplicationContext context) implements ApplicationListener<ContextRefreshedEvent> {

    static final List<String> REGISTRIES = List.of("healthContributorRegistry", "reactiveHealthContributorRegistry");

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        if (event.getApplicationContext() != context
                || isAskedFor(context.getEnvironment())
                || Stream.of("redisHealthIndicator", "redisHealthContributor")
                        .anyMatch(name -> beans.containsBean(name)
                                && HostBeans.madeByBoot(beans, name).isEmpty())
                || Stream.of(beans.getBeanNamesForType(RedisConnectionFactory.class))
                        .anyMatch(factory -> isUsedByHost(beans, factory, new HashSet<>()))) {
            return;
        }
        // The registries' types have moved between Boot 3 and 4.
        REGISTRIES.stream().filter(beans::containsBean).map(beans::getBean).forEach(registry -> {
            Method unregister = ClassUtils.getMethod(registry.getClass(), "unregisterContributor", String.class);
            ReflectionUtils.invokeMethod(
                    ClassUtils.getPubliclyAccessibleMethodIfPossible(unregister, registry.getClass()),
                    registry,
                    "redis");
        });
    }

    private static boolean isAskedFor(Environment environment) {
        return environment.containsProperty("management.health.redis.enabled")
                || CacheSettings.namesUnder(environment, "management.endpoint.health.group").stream()
                        .filter(name -> name.toString().contains("include"))
                        .anyMatch(name -> String.valueOf(CacheSettings.text(environment, name.toString()))
                                .contains("redis"));
    }

    /** Boot and Spring Data add templates and the like, which do nothing until one of the host's beans takes them. */
    private static boolean isUsedByHost(ConfigurableListableBeanFactory beans, String bean, Set<String> seen) {
        Class<?> type = beans.containsBean(bean) ? beans.getType(bean, false) : null;
        if (type != null
                && CacheManager.class.isAssignableFrom(type)
                && type.getName().startsWith("corral.")) {
            return false;
        }
        boolean isBootsOwn = HostBeans.madeByBoot(beans, bean)
                .filter(maker -> maker.contains(".data.redis."))
                .isPresent();
        boolean isRepositorySupport = type != null
                && type.getName().matches("org\\.springframework\\.data\\.redis\\.core\\.(RedisKeyValue|convert\\.).*");
        return !(isBootsOwn || isRepositorySupport)
                || (seen.add(bean)
                        && Stream.of(beans.getDependentBeans(bean)).anyMatch(user -> isUsedByHost(beans, user, seen)));
    }
}
