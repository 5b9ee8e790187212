package corral;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.webmvc.autoconfigure.error.ErrorMvcAutoConfiguration;
import org.springframework.context.annotation.Import;

/** The pricing service. The lab shares its jar but is another program, so the scan leaves it out. */
@SpringBootApplication(
        scanBasePackages = {"corral.prices", "corral.demo"},
        exclude = ErrorMvcAutoConfiguration.class)
@Import({PostgresConfiguration.class, WebConfiguration.class})
public class CorralApplication {

    public static void main(String[] args) {
        SpringApplication.run(CorralApplication.class, args);
    }
}
