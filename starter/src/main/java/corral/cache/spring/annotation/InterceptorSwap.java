package corral.cache.spring.annotation;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.PriorityOrdered;

/** Replaces the interceptor that {@code @EnableCaching} makes. It is PriorityOrdered, because advice is made very early. */
final class InterceptorSwap implements BeanPostProcessor, BeanFactoryAware, PriorityOrdered {

    private @Nullable BeanFactory beans;

    @Override
    public void setBeanFactory(BeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean.getClass() == CacheInterceptor.class
                ? new CorralCacheInterceptor((CacheInterceptor) bean, Objects.requireNonNull(beans))
                : bean;
    }
}
