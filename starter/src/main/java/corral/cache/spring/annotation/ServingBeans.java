package corral.cache.spring.annotation;

import corral.cache.Scheduler;
import corral.cache.spring.HostBeans;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionOutcome;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.SpringBootCondition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.ConfigurationCondition;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.transaction.PlatformTransactionManager;

/** The beans with which Corral takes the place of Spring Boot's Redis cache. */
@Conditional(ServingBeans.BootChoseRedis.class)
@Import(ServingBeans.WithOpenInView.class)
final class ServingBeans {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ManagerSwap corralManagerSwap(ConfigurableListableBeanFactory beans, Environment environment) {
        return new ManagerSwap(beans, environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static InterceptorSwap corralInterceptorSwap() {
        return new InterceptorSwap();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static SpringsCacheMeters corralSpringsCacheMeters() {
        return new SpringsCacheMeters();
    }

    @Bean
    Transactions corralTransactions(Scheduler scheduler, BeanFactory beans) {
        // Asked of the factory, because injection leaves out a second manager that is not a default candidate.
        return new Transactions(scheduler, beans.getBeanProvider(PlatformTransactionManager.class));
    }

    @ConditionalOnClass(name = {"jakarta.servlet.Filter", "org.springframework.orm.jpa.EntityManagerHolder"})
    static class WithOpenInView {

        @Bean
        RequestStartFilter corralRequestStartFilter(Transactions transactions) {
            return new RequestStartFilter(transactions);
        }
    }

    static final class BootChoseRedis extends SpringBootCondition implements ConfigurationCondition {

        @Override
        public ConfigurationPhase getConfigurationPhase() {
            return ConfigurationPhase.REGISTER_BEAN;
        }

        @Override
        public ConditionOutcome getMatchOutcome(ConditionContext context, AnnotatedTypeMetadata metadata) {
            boolean chosen = HostBeans.bootChoseRedisCache(Objects.requireNonNull(context.getBeanFactory()));
            return new ConditionOutcome(
                    chosen, chosen ? "Boot chose its Redis cache" : "Boot did not choose its Redis cache");
        }
    }
}
