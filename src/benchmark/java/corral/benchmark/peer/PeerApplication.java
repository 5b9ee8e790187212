package corral.benchmark.peer;

import corral.postgres.Queries;
import corral.prices.PricingSettings;
import javax.sql.DataSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.error.ErrorMvcAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/** The peers' service. It shares Corral's application.yml and query, and nothing else. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration(exclude = ErrorMvcAutoConfiguration.class)
@Import({PeerController.class, PeerEndpoint.class})
@ComponentScan(basePackages = "corral.prices", resourcePattern = "*Query.class")
@ComponentScan(basePackages = "corral.prices", resourcePattern = "SchemaCheck.class")
@ComponentScan(basePackages = "corral.prices", resourcePattern = "LargeRegions.class")
public class PeerApplication {
    public static void main(String[] args) {
        SpringApplication.run(PeerApplication.class, args);
    }

    @Bean
    Queries queries(DataSource pool, Environment environment) {
        return Queries.on(pool, PricingSettings.read(environment).cache().queryTimeout());
    }
}
