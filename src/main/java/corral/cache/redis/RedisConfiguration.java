package corral.cache.redis;

import corral.cache.CacheProperties;
import corral.cache.Scheduler;
import corral.cache.Store;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.resource.Delay;
import io.netty.resolver.DefaultAddressResolverGroup;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.data.redis.autoconfigure.ClientResourcesBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Wires the store, and makes Lettuce fail fast and come back soon. The timeouts are in application.yml. */
@Configuration(proxyBeanMethods = false)
class RedisConfiguration {

    @Bean
    RedisBreaker redisBreaker() {
        return new RedisBreaker();
    }

    @Bean
    RedisKeys redisKeys(CacheProperties properties, @Qualifier("rowSource") Supplier<String> source) {
        return new RedisKeys(properties.keyPrefix(), properties.entryVersion(), source.get());
    }

    @Bean
    RedisSubscription redisSubscription(
            LettuceConnectionFactory connections, RedisKeys keys, RedisBreaker breaker, Scheduler scheduler) {
        return new RedisSubscription(connections, keys, breaker, scheduler);
    }

    @Bean
    Store store(StringRedisTemplate redis, RedisKeys keys, RedisBreaker breaker, RedisSubscription subscription) {
        return new RedisStore(redis, keys, breaker, subscription);
    }

    /** By default, commands wait in an unbounded queue while the connection is down. */
    @Bean
    LettuceClientOptionsBuilderCustomizer failFast() {
        return options -> options.disconnectedBehavior(ClientOptions.DisconnectedBehavior.REJECT_COMMANDS)
                .requestQueueSize(20_000);
    }

    /** By default, the pause between reconnects grows to 30 s, and Netty caches Docker's DNS for ten minutes. */
    @Bean
    ClientResourcesBuilderCustomizer reconnectSoon() {
        return resources -> resources
                .reconnectDelay(Delay.exponential(Duration.ZERO, Duration.ofSeconds(1), 2, TimeUnit.MILLISECONDS))
                .addressResolverGroup(DefaultAddressResolverGroup.INSTANCE);
    }
}
