package corral.cache.spring;

import java.util.Optional;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tells the beans that Spring Boot has added from those that the host has declared. */
public final class HostBeans {

    /** The name that Spring Boot gives its cache manager. */
    public static final String CACHE_MANAGER = "cacheManager";

    private HostBeans() {}

    /** Boot has by then weighed the host's own manager, {@code spring.cache.type} and the other providers. */
    public static boolean bootChoseRedisCache(ConfigurableListableBeanFactory beans) {
        return madeByBoot(beans, CACHE_MANAGER)
                .filter(maker -> maker.endsWith(".RedisCacheConfiguration"))
                .isPresent();
    }

    /** The name of Spring Boot's configuration class that makes the bean, or nothing if the bean is not Boot's. */
    public static Optional<String> madeByBoot(ConfigurableListableBeanFactory beans, String bean) {
        return Optional.of(bean)
                .filter(beans::containsBeanDefinition)
                .map(name -> beans.getBeanDefinition(name).getFactoryBeanName())
                .filter(maker -> maker.startsWith("org.springframework.boot."));
    }
}
