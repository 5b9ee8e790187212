package shop;

import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
@EnableCaching
class ShopApplication {

    public static void main(String[] arguments) {
        SpringApplication.run(ShopApplication.class, arguments);
    }

    /** Written for Spring's Redis cache. Corral reads it too. */
    @Bean
    RedisCacheManagerBuilderCustomizer stockExpiresSoon() {
        return builder ->
                builder.withCacheConfiguration("stock", builder.cacheDefaults().entryTtl(Duration.ofSeconds(2)));
    }
}
