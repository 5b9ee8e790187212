package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Child;
import corral.support.Programs;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class AlertRulesTest {

    @Test
    void eachAlertFiresWhenItShouldAndOnlyThen() {
        String promtool = Programs.require("promtool").toString();
        String cases =
                Path.of("grafana/prometheus/alerts.test.yml").toAbsolutePath().toString();
        try (Child run = new Child(Child.scratchFolder(), List.of(promtool, "test", "rules", cases))) {
            int exit = run.awaitExit();
            assertThat(exit).as(run.log()).isZero();
        }
    }
}
