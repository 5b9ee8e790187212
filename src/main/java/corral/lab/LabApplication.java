package corral.lab;

import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.web.filter.UrlHandlerFilter;

/**
 * Starts the lab. It reads lab.yml, so nothing in the service's application.yml applies to it. It is not marked
 * {@code @SpringBootApplication}, because that is how the Maven plugin picks the jar's main class.
 */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@ComponentScan
@EnableConfigurationProperties(LabProperties.class)
@EnableScheduling
public class LabApplication {

    public static void main(String[] args) {
        String welcome = start(args).getBean(LabProperties.class).welcome();
        LoggerFactory.getLogger(LabApplication.class).info("The lab is ready\n\n{}", welcome);
    }

    /** Returns once the console is up and traffic is flowing. */
    public static ConfigurableApplicationContext start(String... args) {
        ConfigurableApplicationContext lab = new SpringApplicationBuilder(LabApplication.class)
                .properties("spring.config.name=lab")
                .run(args);
        lab.getBean(Traffic.class).startSteady();
        return lab;
    }

    @Bean
    UrlHandlerFilter trailingSlashes() {
        return UrlHandlerFilter.trailingSlashHandler("/api/**").wrapRequest().build();
    }
}
