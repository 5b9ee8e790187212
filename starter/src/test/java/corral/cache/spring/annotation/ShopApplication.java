package corral.cache.spring.annotation;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.cache.autoconfigure.RedisCacheManagerBuilderCustomizer;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.interceptor.KeyGenerator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.core.task.TaskDecorator;
import org.springframework.data.annotation.Id;
import org.springframework.data.keyvalue.repository.KeyValueRepository;
import org.springframework.data.map.repository.config.EnableMapRepositories;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;

/** An ordinary host. Its two variants differ in whether caching or transaction advice is on the outside. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableMapRepositories(considerNestedRepositories = true)
@Import({
    Shop.class,
    Catalogue.class,
    ShopApplication.Outer.class,
    ShopApplication.Inner.class,
    ShopApplication.Observed.class,
    ShopApplication.Faults.class
})
class ShopApplication {

    @EnableCaching(order = 10, proxyTargetClass = true)
    @EnableTransactionManagement(order = 20)
    static class CachingOutside {}

    @EnableCaching(order = 20, proxyTargetClass = true)
    @EnableTransactionManagement(order = 10)
    static class TransactionOutside {}

    record Book(@Id String id, String title) implements Serializable {}

    interface Books extends KeyValueRepository<Book, String> {

        @Override
        @Cacheable("books")
        Optional<Book> findById(String id);

        @Override
        @CacheEvict(cacheNames = "books", key = "#p0.id")
        <S extends Book> S save(S book);
    }

    @Aspect
    @Order(1)
    static class Outer {

        @Around("execution(* corral..Shop.doubled(..))")
        Object twice(ProceedingJoinPoint call) throws Throwable {
            return 2 * (Integer) call.proceed();
        }
    }

    @Aspect
    @Order(30)
    static class Inner {

        final List<Object> seen = new CopyOnWriteArrayList<>();

        @Before("execution(* corral..Shop.report(..)) || execution(* corral..Shop.mono(..))")
        void note(JoinPoint call) {
            seen.add(call.getArgs()[0]);
        }
    }

    /** The places where the host's own code can be made to throw. */
    enum Fault {
        DECORATING,
        DECORATED_BEFORE,
        DECORATED_AFTER,
        OBSERVATION_START,
        OBSERVATION_STOP
    }

    static class Faults implements TaskDecorator, ObservationHandler<Observation.Context> {
        volatile Fault now;

        @Override
        public Runnable decorate(Runnable task) {
            pass(Fault.DECORATING);
            return () -> {
                pass(Fault.DECORATED_BEFORE);
                task.run();
                pass(Fault.DECORATED_AFTER);
            };
        }

        @Override
        public void onStart(Observation.Context context) {
            pass(Fault.OBSERVATION_START);
        }

        @Override
        public void onStop(Observation.Context context) {
            pass(Fault.OBSERVATION_STOP);
        }

        @Override
        public boolean supportsContext(Observation.Context context) {
            return "corral.load".equals(context.getName());
        }

        private void pass(Fault place) {
            if (now == place) {
                throw new IllegalStateException(place.name());
            }
        }
    }

    static class Observed implements ObservationHandler<Observation.Context> {

        final List<String> names = new CopyOnWriteArrayList<>();

        @Override
        public void onStart(Observation.Context context) {
            names.add(context.getName() + " "
                    + context.getLowCardinalityKeyValue("cache").getValue());
        }

        @Override
        public boolean supportsContext(Observation.Context context) {
            return String.valueOf(context.getName()).startsWith("corral.");
        }
    }

    @Bean
    TaskDecorator tenants() {
        return task -> {
            String tenant = Shop.TENANT.get();
            return () -> {
                Shop.TENANT.set(tenant);
                try {
                    task.run();
                } finally {
                    Shop.TENANT.remove();
                }
            };
        };
    }

    /** One cache has a short TTL, set in the way that a user of Spring's Redis cache sets it. */
    @Bean
    RedisCacheManagerBuilderCustomizer briefTtl() {
        return builder ->
                builder.withCacheConfiguration("brief", builder.cacheDefaults().entryTtl(Duration.ofSeconds(2)));
    }

    /** The manager of a second database, which nothing else uses. */
    @Bean(defaultCandidate = false)
    DataSourceTransactionManager auditTransactions() {
        return new DataSourceTransactionManager(Fleet.DATABASE.jdbc().getDataSource());
    }

    @Bean
    KeyGenerator byLength() {
        return (target, method, arguments) ->
                "length " + String.valueOf(arguments[0]).length();
    }
}
