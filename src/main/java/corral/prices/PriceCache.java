package corral.prices;

import corral.cache.Cache;
import corral.cache.CacheProperties;
import corral.cache.Corral;
import corral.cache.InvalidSettingException;
import corral.cache.spring.CacheOperations;
import corral.cache.spring.CacheSettings;
import corral.postgres.PostgresPool;
import corral.postgres.RowSource;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.config.MeterFilterReply;
import java.util.Map;
import java.util.Set;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Asks the starter for the one cache that this service has, and gives its meters and health this service's names. */
@Configuration(proxyBeanMethods = false)
class PriceCache {

    static final String NAME = "prices";

    @Bean
    PricingSettings pricingSettings(Environment environment) {
        return PricingSettings.read(environment);
    }

    @Bean
    Cache<Body> prices(Corral corral, PricingSettings settings, RowSource rows, PostgresPool pool) {
        String source = settings.cache().source().equals("default")
                ? rows.get()
                : rows.get() + "." + settings.cache().source();
        CacheProperties properties = CacheSettings.with(settings.cache(), Map.of("source", source));
        try {
            Cache<Body> cache = corral.cache(NAME, Body.CODEC, properties);
            pool.follow(cache::properties);
            return cache;
        } catch (InvalidSettingException e) {
            throw e.named(PricingSettings.PREFIX + "." + e.name());
        }
    }

    /** Always up, because an instance without Redis or Postgres still serves. It reports without probing. */
    @Bean
    HealthIndicator pricecacheHealthIndicator(CacheOperations operations) {
        return () -> {
            CacheOperations.Health health = operations.health(NAME);
            return Health.up()
                    .withDetail("degraded", health.degraded())
                    .withDetail("postgres", health.source())
                    .withDetail("postgresBreaker", health.sourceBreaker())
                    .withDetail("redis", health.redis())
                    .withDetail("redisCause", health.redisCause())
                    .withDetail("redisBreaker", health.redisBreaker())
                    .withDetail("queuedChanges", health.queuedChanges())
                    .build();
        };
    }

    /** The starter's {@code corral_cache_*{cache="prices"}} are {@code pricing_cache_*} here. */
    @Bean
    static MeterFilter pricingMeterNames() {
        Tag source = Tag.of("dependency", "source");
        // The histograms say all that these do.
        Set<String> needless = Set.of("pricing.cache.outcomes", "pricing.cache.load.time");
        return new MeterFilter() {
            @Override
            public MeterFilterReply accept(Meter.Id id) {
                return needless.contains(id.getName()) ? MeterFilterReply.DENY : MeterFilterReply.NEUTRAL;
            }

            @Override
            public Meter.Id map(Meter.Id id) {
                if (!id.getName().startsWith("corral.cache.")) {
                    return id;
                }
                return id.withName(id.getName().replaceFirst("corral", "pricing"))
                        .replaceTags(id.getTags().stream()
                                .filter(tag -> !tag.getKey().equals("cache"))
                                .map(tag -> tag.equals(source) ? Tag.of("dependency", "postgres") : tag)
                                .toList());
            }
        };
    }
}
