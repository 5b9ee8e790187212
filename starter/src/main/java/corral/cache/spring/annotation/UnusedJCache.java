package corral.cache.spring.annotation;

import corral.cache.spring.CacheSettings;
import corral.cache.spring.HostBeans;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * A host may have Redisson only for its locks. Redisson's jar also holds a JCache provider, so Spring Boot chooses
 * JCache, which has no caches, and every annotated call fails. If nothing has been set up for that provider, this has
 * Boot make its Redis cache manager instead.
 */
record UnusedJCache(Environment environment) implements ImportBeanDefinitionRegistrar {

    /** Spring runs a registrar after the classes that are imported beside it. Through this class it can run before them. */
    @Import(UnusedJCache.class)
    static final class First {}

    private static final String JCACHE_MANAGER = "jCacheCacheManager";

    @Override
    public void registerBeanDefinitions(AnnotationMetadata importer, BeanDefinitionRegistry registry) {
        ConfigurableListableBeanFactory beans = (ConfigurableListableBeanFactory) registry;
        String jcache = HostBeans.madeByBoot(beans, JCACHE_MANAGER).orElse("");
        String bootsPackage = ClassUtils.getPackageName(jcache);
        if (jcache.isEmpty()
                || !ClassUtils.isPresent("org.redisson.jcache.JCachingProvider", beans.getBeanClassLoader())
                || !hasBean(beans, RedisConnectionFactory.class.getName())
                || hasBean(beans, "javax.cache.configuration.Configuration")
                || hasBean(beans, bootsPackage + ".JCacheManagerCustomizer")
                || new ClassPathResource("redisson-jcache.yaml", beans.getBeanClassLoader()).exists()
                || Stream.of("type", "jcache.provider", "jcache.config")
                        .anyMatch(setting -> CacheSettings.text(environment, "spring.cache." + setting) != null)) {
            return;
        }
        String redis = bootsPackage + ".RedisCacheConfiguration";
        RootBeanDefinition manager = new RootBeanDefinition();
        manager.setFactoryBeanName(redis);
        manager.setFactoryMethodName("cacheManager");
        manager.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
        registry.registerBeanDefinition(redis, new RootBeanDefinition(redis));
        registry.removeBeanDefinition(HostBeans.CACHE_MANAGER);
        registry.registerBeanDefinition(HostBeans.CACHE_MANAGER, manager);
        registry.getBeanDefinition(JCACHE_MANAGER).setLazyInit(true);
    }

    private static boolean hasBean(ConfigurableListableBeanFactory beans, String type) {
        return beans.getBeanNamesForType(ClassUtils.resolveClassName(type, beans.getBeanClassLoader()), true, false)
                        .length
                > 0;
    }
}
