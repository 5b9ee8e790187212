package corral.cache.spring;

import java.util.Optional;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tells the beans that Spring Boot has added from those that the host has declared. */
public final class HostBeans {

    private HostBeans() {}

    /** The name of Spring Boot's configuration class that makes the bean, or nothing if the bean is not Boot's. */
    public static Optional<String> madeByBoot(ConfigurableListableBeanFactory beans, String bean) {
        return Optional.of(bean)
                .filter(beans::containsBeanDefinition)
                .map(name -> beans.getBeanDefinition(name).getFactoryBeanName())
                .filter(maker -> maker.startsWith("org.springframework.boot."));
    }
}
