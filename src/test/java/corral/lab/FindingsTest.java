package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class FindingsTest {

    @Test
    void theWinnerIsWhicheverMadeFewestWait() {
        assertThat(findings(Map.of(Scene.LAYERED_KILLED, 0, Scene.XFETCH, 2)).verdict())
                .startsWith("layered wins on the hot key: no request waited");
        assertThat(findings(Map.of(Scene.LAYERED_KILLED, 3, Scene.XFETCH, 2)).verdict())
                .startsWith("xfetch wins on the hot key: 2 of 100 requests waited");
        assertThat(findings(Map.of(Scene.LAYERED_KILLED, 0, Scene.XFETCH, 0)).verdict())
                .startsWith("xfetch and layered tie");
    }

    @Test
    void aKillThatDidNotHappenIsNotClaimed() {
        assertThat(findings(Map.of()).text())
                .contains("the kill found no holder")
                .doesNotContain("killed");
    }

    private static Findings findings(Map<Scene, Integer> waited) {
        return Findings.of(Scene.ALL.stream()
                .map(scene -> new Result(scene.title(), 100, 0, waited.getOrDefault(scene, 20), 1, 300, 4, 1, 1, 6, 0))
                .toList());
    }
}
