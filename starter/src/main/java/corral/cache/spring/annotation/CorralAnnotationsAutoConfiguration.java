package corral.cache.spring.annotation;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.PriorityOrdered;

/** Has Spring read Corral's own annotations. It does so even if Corral is turned off, so that they then do no harm. */
@AutoConfiguration
public final class CorralAnnotationsAutoConfiguration {

    /** It is PriorityOrdered, because advice is made very early. */
    static final class SourceSwap implements BeanPostProcessor, PriorityOrdered {

        @Override
        public int getOrder() {
            return LOWEST_PRECEDENCE;
        }

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            return name.equals("cacheOperationSource") && bean instanceof CacheOperationSource springs
                    ? new CorralOperationSource(springs)
                    : bean;
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static SourceSwap corralOperationSourceSwap() {
        return new SourceSwap();
    }
}
