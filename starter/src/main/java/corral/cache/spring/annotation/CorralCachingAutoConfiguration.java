package corral.cache.spring.annotation;

import corral.cache.Scheduler;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Engine;
import corral.cache.spring.CacheSettings;
import corral.cache.spring.Caches;
import corral.cache.spring.CorralAutoConfiguration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.StringUtils;

/** Serves the annotations of a host that has {@code @EnableCaching}, unless it has chosen another cache. */
@AutoConfiguration(after = CorralAutoConfiguration.class, before = CacheAutoConfiguration.class)
@ConditionalOnBean({Caches.class, CacheAspectSupport.class})
public final class CorralCachingAutoConfiguration {

    private static final Logger log = LoggerFactory.getLogger(CorralCachingAutoConfiguration.class);

    /** One line says who serves the annotations. */
    @Bean
    SmartInitializingSingleton corralCachingReport(ListableBeanFactory beans) {
        return () -> {
            // A CachingConfigurer may give the interceptor a manager that is not a bean.
            List<CacheManager> managers = Stream.concat(
                            beans.getBeanProvider(CacheManager.class).stream(),
                            beans.getBeanProvider(CacheAspectSupport.class).stream()
                                    .flatMap(aspect -> CorralCacheInterceptor.managerOf(aspect).stream()))
                    .distinct()
                    .toList();
            List<String> others = managers.stream()
                    .filter(manager -> !(manager instanceof CorralCacheManager))
                    .map(manager -> manager.getClass().getSimpleName())
                    .toList();
            if (managers.isEmpty() || !others.isEmpty()) {
                log.info(
                        "Corral leaves the cache annotations alone, because the application has chosen its own cache: {}",
                        others.isEmpty() ? "a CacheResolver" : String.join(", ", others));
            } else if (beans.getBeanProvider(CacheAspectSupport.class).stream()
                    .anyMatch(CorralCacheInterceptor.class::isInstance)) {
                log.info("Corral serves the cache annotations");
            } else {
                log.warn("Corral serves the cache annotations, but protects only those with sync = true from a"
                        + " stampede: the application uses AspectJ weaving or a CacheInterceptor of its own");
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingBean(
            value = {CacheManager.class, Cache.class},
            name = "cacheResolver")
    @Conditional(NoOtherProvider.class)
    static class Serving {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static InterceptorSwap corralInterceptorSwap() {
            return new InterceptorSwap();
        }

        @Bean
        Transactions corralTransactions(Scheduler scheduler, BeanFactory beans) {
            // Asked of the factory, because injection leaves out a second manager that is not a default candidate.
            return new Transactions(scheduler, beans.getBeanProvider(PlatformTransactionManager.class));
        }

        @Bean
        CorralCacheManager cacheManager(
                Caches caches,
                ObjectCodecs codecs,
                Transactions transactions,
                Environment environment,
                BeanFactory beans) {
            HostSettings host = new HostSettings(environment, caches, beans);
            Function<String, NamedCache> make = name -> {
                HostSettings.ForCache settings = host.forCache(name);
                Engine<Object> engine =
                        caches.openUnconnected(name, codecs.forType(Object.class), settings.properties());
                return new NamedCache(engine, settings, codecs, transactions);
            };
            return new CorralCacheManager(
                    host.cacheNames(), make, name -> new EvictingCache(name, caches, transactions));
        }

        @Configuration(proxyBeanMethods = false)
        @ConditionalOnClass(name = {"jakarta.servlet.Filter", "org.springframework.orm.jpa.EntityManagerHolder"})
        static class WithOpenInView {

            @Bean
            RequestStartFilter corralRequestStartFilter(Transactions transactions) {
                return new RequestStartFilter(transactions);
            }
        }
    }

    /** Corral stands in for Redis, and for whatever Boot would have picked unasked. */
    static final class NoOtherProvider extends SpringBootCondition {

        private static final List<String> OTHER_PROVIDERS = List.of(
                "spring.cache.jcache.config",
                "spring.cache.jcache.provider",
                "spring.cache.infinispan.config",
                "spring.cache.couchbase.expiration",
                "spring.hazelcast.config");

        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            Environment environment = context.getEnvironment();
            String type = CacheSettings.text(environment, "spring.cache.type");
            if (StringUtils.hasText(type)) {
                return new ConditionOutcome(type.strip().equalsIgnoreCase("redis"), "spring.cache.type is " + type);
            }
            return OTHER_PROVIDERS.stream()
                    .filter(setting -> CacheSettings.text(environment, setting) != null)
                    .findFirst()
                    .map(setting -> ConditionOutcome.noMatch(setting + " is set"))
                    .orElseGet(() -> ConditionOutcome.match("no other cache provider is configured"));
        }
    }
}
