package corral.cache.spring.annotation;

import corral.cache.spring.Caches;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.function.SingletonSupplier;

/** Replaces the interceptor that {@code @EnableCaching} makes. It is PriorityOrdered, because advice is made very early. */
final class InterceptorSwap implements BeanPostProcessor, BeanFactoryAware, PriorityOrdered {

    private @Nullable ConfigurableBeanFactory beans;

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = (ConfigurableBeanFactory) beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        ConfigurableBeanFactory factory = Objects.requireNonNull(beans);
        Supplier<Caches> caches = SingletonSupplier.of(() -> factory.getBean(Caches.class))::obtain;
        return bean.getClass() == CacheInterceptor.class
                ? new CorralCacheInterceptor(
                        (CacheInterceptor) bean, factory, () -> caches.get().tagSenders())
                : bean;
    }
}
