package corral;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.time.Clock;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses SOURCE = new ClassFileImporter().importPath("target/classes");

    @Test
    void theServiceUsesTheStarterAsAnyOtherWould() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("corral.cache.internal", "corral.cache.redis")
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
    void theServiceNeverReadsItsWallClock() {
        noClasses()
                .that()
                .resideInAPackage("corral.prices")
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
