package corral.cache.spring;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The starter brings Spring Data Redis, and with it Boot's check that calls the application down when Redis is. That is
 * untrue if only Corral uses Redis, so the check is then taken out, unless the host's settings ask for it.
 */
record BootRedisHealth(ConfigurableApplicationContext context) implements ApplicationListener<ContextRefreshedEvent> {

    private static final List<String> REGISTRIES =
            List.of("healthContributorRegistry", "reactiveHealthContributorRegistry");

    /** The types through which code gets at Redis. */
    private static final Pattern WAY_TO_REDIS = Pattern.compile(
            "org\\.springframework\\.data\\.redis\\.[\\w.]*"
                    + "(ConnectionFactory|Template|Operations|Listener(s|Container)?|RepositoryFactoryBean|CacheManager)(?![\\w$])");

    /** What the starter has brought. It does nothing with Redis until one of the host's beans takes it. */
    private static final Pattern IDLE = Pattern.compile(
            "corral\\.cache\\.(spring|redis)\\..*"
                    + "|org\\.springframework\\.(boot\\.(.*\\.)?(data\\.redis|cache)\\.|data\\.redis\\.(annotation|config|core\\.(RedisKeyValue|convert\\.))).*");

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        List<Object> registries = REGISTRIES.stream()
                .filter(beans::containsLocalBean)
                .map(beans::getBean)
                .toList();
        if (event.getApplicationContext() != context
                || registries.isEmpty()
                || isAskedFor(context.getEnvironment())
                || Stream.of(beans.getBeanDefinitionNames()).anyMatch(bean -> usesRedis(beans, bean))) {
            return;
        }
        // The registries' types have moved between Boot 3 and 4.
        for (Object registry : registries) {
            Method unregister = ClassUtils.getMethod(registry.getClass(), "unregisterContributor", String.class);
            ReflectionUtils.invokeMethod(
                    ClassUtils.getPubliclyAccessibleMethodIfPossible(unregister, registry.getClass()),
                    registry,
                    "redis");
        }
    }

    private static boolean isAskedFor(Environment environment) {
        return environment.containsProperty("management.health.redis.enabled")
                || CacheSettings.namesUnder(environment, "management.endpoint.health.group").stream()
                        .filter(name -> name.toString().contains("include"))
                        .anyMatch(name -> String.valueOf(CacheSettings.text(environment, name.toString()))
                                .contains("redis"));
    }

    /** It goes by signatures, because Spring has no record of what a lazy bean or an ObjectProvider will ask for. */
    private static boolean usesRedis(ConfigurableListableBeanFactory beans, String bean) {
        Class<?> type = beans.getType(beans.isFactoryBean(bean) ? "&" + bean : bean, false);
        if (type == null
                || IDLE.matcher(type.getName()).matches()
                || HostBeans.madeByBoot(beans, bean)
                        .filter(IDLE.asMatchPredicate())
                        .isPresent()) {
            return false;
        }
        return bean.matches("redisHealth(Indicator|Contributor)") || mentionsRedis(ClassUtils.getUserClass(type));
    }

    private static boolean mentionsRedis(Class<?> type) {
        try {
            return Stream.<Class<?>>iterate(type, level -> level != null && level != Object.class, Class::getSuperclass)
                    .filter(level -> !IDLE.matcher(level.getName()).matches())
                    .flatMap(level -> Stream.of(
                                    Stream.of(level.getName()),
                                    Stream.of(level.getDeclaredFields()).map(Field::toGenericString),
                                    Stream.of(level.getDeclaredMethods())
                                            .flatMap(method -> Stream.of(method.getDeclaredAnnotations()))
                                            .map(each -> each.annotationType().getName()),
                                    Stream.of(level.getDeclaredConstructors()).map(Executable::toGenericString),
                                    Stream.of(level.getDeclaredMethods()).map(Executable::toGenericString))
                            .flatMap(signatures -> signatures))
                    .anyMatch(signature -> signature.contains(".data.redis.")
                            && WAY_TO_REDIS.matcher(signature).find());
        } catch (LinkageError | TypeNotPresentException needsAMissingLibrary) {
            return false;
        }
    }
}
