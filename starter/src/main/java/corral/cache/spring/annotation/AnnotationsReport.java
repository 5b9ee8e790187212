package corral.cache.spring.annotation;

import corral.cache.spring.HostBeans;
import corral.cache.spring.Status;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Finds out, once the application's beans are made, who serves its cache annotations. */
record AnnotationsReport(ConfigurableListableBeanFactory beans) implements Status.Annotations {

    private static final Logger log = LoggerFactory.getLogger(AnnotationsReport.class);

    @Override
    public @Nullable String whyNotServed() {
        List<CacheAspectSupport> aspects =
                beans.getBeanProvider(CacheAspectSupport.class).stream().toList();
        Map<String, CacheManager> managers = BeanFactoryUtils.beansOfTypeIncludingAncestors(beans, CacheManager.class);
        // A CachingConfigurer may give the interceptor a manager that is not a bean.
        CacheManager inUse = Stream.concat(
                        aspects.stream().flatMap(aspect -> CorralCacheInterceptor.managerOf(aspect).stream()),
                        managers.values().stream())
                .findFirst()
                .orElse(null);
        if (inUse == null) {
            return "the application has a CacheResolver of its own. Delete that bean to use Corral.";
        }
        // The host may have wrapped Corral's manager in one of its own.
        boolean isCorrals = inUse instanceof CorralCacheManager
                || (HostBeans.bootChoseRedisCache(beans) && inUse == managers.get(HostBeans.CACHE_MANAGER));
        if (!isCorrals) {
            return whyItIs(inUse, managers);
        }
        if (aspects.stream().noneMatch(CorralCacheInterceptor.class::isInstance)) {
            log.warn("Corral protects only the methods with sync = true from a stampede, because the application uses"
                    + " AspectJ weaving, a CacheInterceptor of its own, or the cache manager of a parent context");
        } else if (aspects.stream()
                .allMatch(aspect -> CorralCacheInterceptor.managerOf(aspect).isEmpty())) {
            log.warn(
                    "The application has a CacheResolver of its own, so Corral serves only the annotations to which"
                            + " that resolver gives caches of the bean '{}'",
                    HostBeans.CACHE_MANAGER);
        }
        return null;
    }

    @Override
    public void openNamedCaches() {
        beans.getBeanProvider(CorralCacheManager.class)
                .forEach(manager -> manager.getCacheNames().forEach(manager::getCache));
    }

    @Override
    public void followChanges() {
        beans.getBeanProvider(CorralCacheManager.class).forEach(CorralCacheManager::followChanges);
    }

    private String whyItIs(CacheManager manager, Map<String, CacheManager> managers) {
        String kind = manager.getClass().getSimpleName();
        String bean = managers.keySet().stream()
                .filter(name -> managers.get(name) == manager)
                .findFirst()
                .orElse(null);
        if (bean == null) {
            return "a CachingConfigurer gives them a %s. Delete its cacheManager() method to use Corral."
                    .formatted(kind);
        } else if (HostBeans.madeByBoot(beans, bean).isEmpty()) {
            return ("the application has its own %s. To use Corral, delete the bean '%s', and keep its settings in a"
                            + " RedisCacheConfiguration or RedisCacheManagerBuilderCustomizer bean.")
                    .formatted(kind, bean);
        }
        return beans.getBeanProvider(RedisConnectionFactory.class).stream()
                        .findAny()
                        .isEmpty()
                ? "the application has no RedisConnectionFactory. Declare one, or do not exclude Boot's Redis configuration."
                : "Spring Boot has chosen a %s. To use Corral, set spring.cache.type=redis.".formatted(kind);
    }
}
