package corral.benchmark.shop;

import java.util.stream.Stream;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/** An ordinary Boot application with cached methods. The active profile chooses one of the {@link Providers}. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import({Catalog.class, Shapes.class, Providers.class, ShopController.class})
public class Shop {
    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    /** Another instance in this JVM, with its own caches and connections, and no web server. */
    static ConfigurableApplicationContext another(ApplicationContext first, String... more) {
        return SpringApplication.run(
                Shop.class,
                Stream.concat(
                                Stream.of(first.getBean(ApplicationArguments.class)
                                        .getSourceArgs()),
                                Stream.concat(Stream.of("--spring.main.web-application-type=none"), Stream.of(more)))
                        .toArray(String[]::new));
    }
}
