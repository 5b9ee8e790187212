package corral.lab.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Random;
import org.junit.jupiter.api.Test;

class ZipfTest {

    @Test
    void eachKeyIsDrawnInProportionToOneOverItsRank() {
        Zipf zipf = new Zipf(3, 1);
        Random random = new Random(1);
        int[] drawn = new int[3];
        for (int i = 0; i < 110_000; i++) {
            drawn[zipf.draw(random)]++;
        }
        for (int rank = 1; rank <= 3; rank++) {
            assertThat(drawn[rank - 1]).isCloseTo(60_000 / rank, withinPercentage(2));
        }
    }
}
