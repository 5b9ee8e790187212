package corral.lab.sizing;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Cases that can be worked out by hand. {@link ModelCheck} compares the model with a real fleet. */
class ModelTest {

    @Test
    void oneHotKey() {
        Model model = new Model(new Workload(6000, 1, 1, 20, ofMillis(250), 16, ofSeconds(30)));

        assertThat(model.forecast("ttl").herd()).isEqualTo(1 + 6000 * 0.25);
        assertThat(model.forecast("ttl").verdict()).isEqualTo(Model.Verdict.HERD_TOO_LARGE);
        assertThat(model.forecast("single-flight").herd()).isCloseTo(20, withinPercentage(1));
        assertThat(model.forecast("xfetch").herd()).isCloseTo(Math.E, withinPercentage(5));
        assertThat(model.forecast("lock").waitedShare()).isCloseTo(0.25 / 30.25, withinPercentage(1));
        assertThat(model.forecast("layered").waitedShare()).isZero();
    }

    @Test
    void keysThatAreRarelyReadMissEveryTime() {
        Model model = new Model(new Workload(10, 100_000_000, 0, 3, ofMillis(100), 4, ofSeconds(10)));

        assertThat(model.forecast("layered").waitedShare()).isCloseTo(1, withinPercentage(1));
        assertThat(model.forecast("layered").cores()).isCloseTo(10 * 0.1, withinPercentage(1));
    }

    @Test
    void aColdCacheFillsAsFastAsTheCoresAllow() {
        Model model = new Model(new Workload(100_000, 1000, 0, 4, ofMillis(400), 16, Duration.ofHours(1)));

        assertThat(model.forecast("layered").fillSeconds()).isCloseTo(900 * 0.4 / 16, withinPercentage(5));
    }

    @Test
    void anyWorkloadGetsFiniteFiguresAndASuggestionThatFits() {
        Random random = new Random(14);
        for (int i = 0; i < 40; i++) {
            Workload workload = new Workload(
                    between(random, 0.01, 1e7),
                    (int) between(random, 1, 1e9),
                    random.nextDouble(3),
                    (int) between(random, 1, 1e4),
                    ofMillis((long) between(random, 1, 120_000)),
                    (int) between(random, 1, 1e4),
                    ofMillis((long) between(random, 10, 86_400_000)));
            Model model = new Model(workload);
            assertThat(model.forecasts()).as("%s", workload).allSatisfy(forecast -> {
                assertThat(forecast.herd()).isBetween(0.999, 1e10);
                assertThat(forecast.cores()).isBetween(0.0, 1e15);
                assertThat(forecast.waitedShare()).isBetween(0.0, 1.0);
            });
            model.suggestedTtl()
                    .map(ttl -> new Model(workload.withTtl(ttl)).forecast("layered"))
                    .ifPresent(forecast ->
                            assertThat(forecast.verdict()).as("%s", workload).isEqualTo(Model.Verdict.FITS));
        }
    }

    /** Each order of magnitude is as likely as the next. */
    private static double between(Random random, double least, double most) {
        return least * Math.pow(most / least, random.nextDouble());
    }
}
