package corral.cache.spring;

import corral.cache.CacheProperties;
import corral.cache.Scheduler;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Listener;
import corral.cache.internal.SystemScheduler;
import corral.cache.redis.RedisConnection;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.util.ClassUtils;

/** Adds the caches to a Spring Boot application. It names none of the classes that moved between Boot 3 and 4. */
@AutoConfiguration
@Import(Strategies.class)
@ImportRuntimeHints(NativeHints.class)
@ConditionalOnBooleanProperty(name = "corral.enabled", matchIfMissing = true)
public final class CorralAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean(Scheduler.class)
    SystemScheduler corralScheduler() {
        return new SystemScheduler();
    }

    @Bean
    CorralSettings corralSettings(Environment environment, ListableBeanFactory beans) {
        return new CorralSettings(
                environment,
                Strategies.in(beans),
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of());
    }

    @Bean
    RedisConnection corralRedis(
            ConfigurableListableBeanFactory beans,
            Environment environment,
            CorralSettings configured,
            Scheduler scheduler) {
        Duration timeout = configured.redisTimeout("timeout");
        Duration connectTimeout = configured.redisTimeout("connect-timeout");
        return new RedisConnection(() -> new HostRedis(beans, environment).target(timeout, connectTimeout), scheduler);
    }

    @Bean
    ObjectCodecs corralCodecs(CorralSettings configured, ApplicationContext context) {
        return new ObjectCodecs(classLoaderOf(context), configured.allowedPackages());
    }

    @Bean
    ConnectionPools corralConnectionPools(BeanFactory beans) {
        return new ConnectionPools(beans);
    }

    @Bean
    Caches corral(
            CorralSettings configured,
            RedisConnection redis,
            Scheduler scheduler,
            ObjectCodecs codecs,
            ConnectionPools pools,
            ApplicationContext context) {
        Outages outages = new Outages(configured.outageExceptions(classLoaderOf(context)));
        BiFunction<String, CacheProperties, Listener> listeners = (name, properties) -> new Tracing(
                name,
                context.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP),
                new CompositeTaskDecorator(context.getBeanProvider(TaskDecorator.class)
                        .orderedStream()
                        .toList()),
                context.getBeanProvider(Meters.class).stream()
                        .flatMap(meters -> meters.forCache(name, properties).stream())
                        .findAny()
                        .orElseGet(() -> new Listener() {}));
        return new Caches(configured, redis, scheduler, codecs, outages, pools, listeners);
    }

    @Bean
    CacheOperations corralOperations(Caches caches, RedisConnection redis) {
        return new CacheOperations(caches, redis.health());
    }

    @Bean
    Status corralStatus(ObjectProvider<Status.Annotations> annotations, Caches caches, RedisConnection redis) {
        return new Status(annotations, caches, redis);
    }

    @Bean
    @Conditional(CorralHealth.IsEnabled.class)
    static CorralHealth corralHealthIndicator() {
        return new CorralHealth();
    }

    @Bean
    BootRedisHealth corralBootRedisHealth(ConfigurableApplicationContext context) {
        return new BootRedisHealth(context);
    }

    private static ClassLoader classLoaderOf(ApplicationContext context) {
        return Objects.requireNonNullElseGet(context.getClassLoader(), ClassUtils::getDefaultClassLoader);
    }

    /** Keeps Micrometer's types out of this class, because the host may not have it. */
    interface Meters {
        Optional<Listener> forCache(String name, CacheProperties properties);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class WithMicrometer {

        @Bean
        Meters corralMeters(ObjectProvider<MeterRegistry> registries, Scheduler scheduler, RedisConnection redis) {
            return new CacheMeters(registries, scheduler, redis.health());
        }

        @Bean
        static MeterFilter corralObservationTimers() {
            return CacheMeters.sharingObservationTimers();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class WithActuator {

        @Bean
        @ConditionalOnAvailableEndpoint
        CorralEndpoint corralEndpoint(CacheOperations operations) {
            return new CorralEndpoint(operations);
        }
    }
}
