package corral.lab;

import java.io.File;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.config.annotation.ResourceHandlerRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Serves the project's docs folder, which manual.html shows. */
@RestController
class Manual implements WebMvcConfigurer {

    private static final File FOLDER = new File("docs");

    @Override
    public void addResourceHandlers(ResourceHandlerRegistry registry) {
        registry.addResourceHandler("/docs/**").addResourceLocations("file:" + FOLDER + "/");
    }

    /** Empty if the lab was started outside the project. */
    @GetMapping("/api/manual")
    List<String> pages() {
        return Stream.of(Objects.requireNonNullElse(FOLDER.list(), new String[0]))
                .filter(name -> name.endsWith(".md"))
                .sorted()
                .toList();
    }
}
