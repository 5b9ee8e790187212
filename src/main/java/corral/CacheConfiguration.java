package corral;

import corral.cache.Cache;
import corral.cache.CacheListener;
import corral.cache.CacheProperties;
import corral.cache.Guard;
import corral.cache.Loader;
import corral.cache.Scheduler;
import corral.cache.Store;
import corral.cache.Strategy;
import corral.cache.Switchboard;
import corral.cache.SystemScheduler;
import corral.cache.guard.DatabaseGuard;
import corral.cache.redis.RedisBreaker;
import java.util.List;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Puts the cache together. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(CacheProperties.class)
class CacheConfiguration {

    @Bean
    SystemScheduler cacheScheduler() {
        return new SystemScheduler();
    }

    @Bean
    Switchboard switchboard(List<Strategy> strategies, CacheProperties properties) {
        return new Switchboard(strategies, properties);
    }

    @Bean
    DatabaseGuard guard(CacheProperties properties, Switchboard switchboard) {
        return new DatabaseGuard(properties, switchboard);
    }

    @Bean
    Cache cache(
            CacheProperties properties,
            Switchboard switchboard,
            Loader loader,
            Guard guard,
            Store store,
            Scheduler scheduler,
            CacheListener listener) {
        return new Cache(properties, switchboard, loader, guard, store, scheduler, listener);
    }

    /** Always up, because an instance without Redis or Postgres still serves. It reports without probing. */
    @Bean
    HealthIndicator pricecacheHealthIndicator(DatabaseGuard guard, RedisBreaker redis) {
        return () -> Health.up()
                .withDetail(
                        "degraded",
                        guard.condition().isDegraded() || redis.condition().isDegraded())
                .withDetail("postgres", guard.condition().state())
                .withDetail("postgresBreaker", guard.isBreakerOpen() ? "open" : "closed")
                .withDetail("redis", redis.condition().state())
                .withDetail("redisBreaker", redis.isOpen() ? "open" : "closed")
                .build();
    }
}
