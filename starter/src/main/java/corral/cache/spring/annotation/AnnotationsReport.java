package corral.cache.spring.annotation;

import corral.cache.spring.HostBeans;
import corral.cache.spring.Status;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;

/** Finds out, once the application's beans are made, who serves its cache annotations. */
record AnnotationsReport(ConfigurableListableBeanFactory beans) implements Status.Annotations {

    private static final Logger log = LoggerFactory.getLogger(AnnotationsReport.class);

    @Override
    public @Nullable String start() {
        List<CacheAspectSupport> aspects =
                beans.getBeanProvider(CacheAspectSupport.class).stream().toList();
        // A CachingConfigurer may give the interceptor a manager that is not a bean.
        List<CacheManager> managers = Stream.concat(
                        aspects.stream().flatMap(aspect -> CorralCacheInterceptor.managerOf(aspect).stream()),
                        beans.getBeanProvider(CacheManager.class).stream())
                .toList();
        if (managers.isEmpty()) {
            return "the application has a CacheResolver of its own. Delete that bean to use Corral.";
        }
        if (!(managers.get(0) instanceof CorralCacheManager corral)) {
            return whyItIs(managers.get(0));
        }
        corral.getCacheNames().forEach(corral::getCache);
        if (aspects.stream().noneMatch(CorralCacheInterceptor.class::isInstance)) {
            log.warn("Corral protects only the methods with sync = true from a stampede, because the application uses"
                    + " AspectJ weaving or a CacheInterceptor of its own");
        }
        return null;
    }

    private String whyItIs(CacheManager manager) {
        String kind = manager.getClass().getSimpleName();
        String bean = Stream.of(beans.getBeanNamesForType(CacheManager.class))
                .filter(name -> beans.getBean(name) == manager)
                .findFirst()
                .orElse(null);
        if (bean == null) {
            return "a CachingConfigurer gives them a %s. Delete its cacheManager() method to use Corral."
                    .formatted(kind);
        }
        return HostBeans.madeByBoot(beans, bean).isPresent()
                ? "Spring Boot has chosen a %s. To use Corral, set spring.cache.type=redis.".formatted(kind)
                : ("the application has its own %s. To use Corral, delete the bean '%s', and keep its settings in a"
                                + " RedisCacheConfiguration or RedisCacheManagerBuilderCustomizer bean.")
                        .formatted(kind, bean);
    }
}
