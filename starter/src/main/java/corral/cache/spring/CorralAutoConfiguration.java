package corral.cache.spring;

import corral.cache.Scheduler;
import corral.cache.Strategy;
import corral.cache.codec.ObjectCodecs;
import corral.cache.internal.Listener;
import corral.cache.internal.SystemScheduler;
import corral.cache.redis.RedisConnection;
import corral.cache.redis.RedisTarget;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ClassUtils;

/** Adds the caches to a Spring Boot application. It reads the host's beans, and changes none of them. */
@AutoConfiguration(after = DataRedisAutoConfiguration.class)
@ConditionalOnBooleanProperty(name = "corral.enabled", matchIfMissing = true)
public final class CorralAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean(Scheduler.class)
    SystemScheduler corralScheduler() {
        return new SystemScheduler();
    }

    @Bean
    CorralSettings corralSettings(Environment environment, ObjectProvider<Strategy> strategies, BeanFactory beans) {
        return new CorralSettings(
                environment,
                Strategies.find(strategies.stream().toList()),
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of());
    }

    @Bean
    RedisConnection corralRedis(
            ObjectProvider<LettuceConnectionFactory> lettuce,
            ObjectProvider<DataRedisConnectionDetails> details,
            Environment environment,
            CorralSettings configured,
            Scheduler scheduler) {
        Duration timeout = configured.redisTimeout("timeout");
        Duration connectTimeout = configured.redisTimeout("connect-timeout");
        LettuceConnectionFactory host = lettuce.getIfUnique();
        boolean tls = environment.getProperty("spring.data.redis.url", "").startsWith("rediss:");
        return new RedisConnection(
                host != null && details.stream().allMatch(known -> known.getMasterReplica() == null)
                        ? RedisTarget.of(host, timeout, connectTimeout)
                        : RedisTarget.of(details.getObject(), tls, timeout, connectTimeout),
                scheduler);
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
        Function<String, Listener> listeners = name -> new Tracing(
                name,
                context.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP),
                new CompositeTaskDecorator(context.getBeanProvider(TaskDecorator.class)
                        .orderedStream()
                        .toList()),
                context.getBeanProvider(Meters.class).stream()
                        .flatMap(meters -> meters.forCache(name).stream())
                        .findAny()
                        .orElseGet(() -> new Listener() {}));
        return new Caches(configured, redis, scheduler, codecs, outages, pools, listeners);
    }

    @Bean
    CacheOperations corralOperations(Caches caches, RedisConnection redis) {
        return new CacheOperations(caches, redis.health());
    }

    private static ClassLoader classLoaderOf(ApplicationContext context) {
        return Objects.requireNonNullElseGet(context.getClassLoader(), ClassUtils::getDefaultClassLoader);
    }

    /** Keeps Micrometer's types out of this class, because the host may not have it. */
    interface Meters {
        Optional<Listener> forCache(String name);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class WithMicrometer {

        @Bean
        Meters corralMeters(ObjectProvider<MeterRegistry> registries, Scheduler scheduler, RedisConnection redis) {
            return name -> Optional.ofNullable(registries.getIfUnique())
                    .map(registry -> new EventMeters(name, registry, scheduler, redis.health()));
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

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class WithHealth {

        /** Always up, because an instance without Redis or its source still serves. It reports without probing. */
        @Bean
        @ConditionalOnEnabledHealthIndicator("corral")
        HealthIndicator corralHealthIndicator(CacheOperations operations) {
            return () -> {
                Health.Builder health = Health.up();
                operations.names().forEach(name -> health.withDetail(name, operations.health(name)));
                return health.build();
            };
        }
    }
}
