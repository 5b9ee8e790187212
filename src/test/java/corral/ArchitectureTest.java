package corral;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.time.Clock;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses SOURCE = new ClassFileImporter().importPath("target/classes");

    @Test
    void theCoreKnowsNothingOfPricesTheWebRedisOrMicrometer() {
        classes()
                .that()
                .resideInAPackage("corral.cache")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "corral.cache",
                        "java..",
                        "org.jspecify..",
                        "org.slf4j..",
                        "com.google.common..",
                        "com.github.benmanes.caffeine..",
                        "org.springframework.context",
                        "org.springframework.util.unit",
                        "org.springframework.boot.convert",
                        "org.springframework.boot.context.properties..")
                .check(SOURCE);
    }

    @Test
    void theCachePackagesLiftOutWhole() {
        noClasses()
                .that()
                .resideInAPackage("corral.cache..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("corral", "corral.prices..")
                .check(SOURCE);
    }

    @Test
    void nothingImportsTheDemoOrTheLab() {
        for (String leaf : new String[] {"corral.demo..", "corral.lab.."}) {
            noClasses()
                    .that()
                    .resideOutsideOfPackage(leaf)
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage(leaf)
                    .check(SOURCE);
        }
    }

    @Test
    void aStrategyOnlyDecides() {
        noClasses()
                .that()
                .resideInAPackage("corral.cache.strategy")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("java.util.concurrent.*|java.util.Random|java.lang.(Thread|System)"
                        + "|corral.cache.(Scheduler|Store|Guard|Loader|redis.*)|io\\..*")
                .check(SOURCE);
    }

    @Test
    void theServiceNeverReadsItsWallClock() {
        noClasses()
                .that()
                .resideInAnyPackage("corral.cache..", "corral.prices")
                .should()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(Clock.class)
                .check(SOURCE);
    }
}
