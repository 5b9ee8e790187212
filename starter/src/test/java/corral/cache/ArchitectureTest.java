package corral.cache;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses SOURCE = new ClassFileImporter().importPath("target/classes");

    @Test
    void theEngineKnowsNothingOfSpringRedisOrMicrometer() {
        classes()
                .that()
                .resideInAnyPackage("corral.cache.internal", "corral.cache.strategy")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "corral.cache",
                        "corral.cache.internal",
                        "corral.cache.strategy",
                        "java..",
                        "org.jspecify..",
                        "org.slf4j..",
                        "com.github.benmanes.caffeine..",
                        "io.github.resilience4j..")
                .check(SOURCE);
    }

    @Test
    void aStrategyOnlyDecides() {
        noClasses()
                .that()
                .resideInAPackage("corral.cache.strategy")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java.util.concurrent.*|java.util.Random|java.lang.(Thread|System)"
                        + "|corral.cache.(Scheduler|internal.*)|io\\..*")
                .check(SOURCE);
    }

    /** The exception turns an Instant that the host's own expression gives into a TTL. */
    @Test
    void nothingReadsTheWallClock() {
        noClasses()
                .that()
                .doNotHaveSimpleName("EntryExpressions")
                .should()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(Clock.class)
                .check(SOURCE);
    }

    @Test
    void nothingSpeaksOfThePricingService() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("src/main"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                assertThat(Files.readString(file))
                        .as("%s", file)
                        .doesNotContainPattern("(?i)\\b(pric(e|ing)|region|postgres)");
            }
        }
    }
}
