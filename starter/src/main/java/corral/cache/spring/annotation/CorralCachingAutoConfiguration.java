package corral.cache.spring.annotation;

import corral.cache.spring.Caches;
import corral.cache.spring.CorralAutoConfiguration;
import corral.cache.spring.Status;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Serves the annotations of a host that has {@code @EnableCaching}, wherever Spring Boot would use its Redis cache. */
@AutoConfiguration(
        after = CorralAutoConfiguration.class,
        afterName = {
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration",
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration"
        })
@ConditionalOnBean({Caches.class, CacheAspectSupport.class})
@Import({UnusedJCache.First.class, ServingBeans.class})
public final class CorralCachingAutoConfiguration {

    @Bean
    Status.Annotations corralAnnotationsReport(ConfigurableListableBeanFactory beans) {
        return new AnnotationsReport(beans);
    }
}
