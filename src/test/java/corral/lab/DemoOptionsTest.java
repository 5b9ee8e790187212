package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import corral.support.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.Test;

class DemoOptionsTest {

    private final int prices = Ports.free();
    private final int management = Ports.free();
    private final int lab = Ports.free();

    @Test
    void takesThePortsAndPassesTheRestOn() {
        assertThat(DemoOptions.parse(
                        "--server.port=" + prices,
                        "--management.server.port=" + management,
                        "--lab.port= " + lab,
                        "--pricing.cache.strategy=lock",
                        "--lab.rate=50"))
                .isEqualTo(new DemoOptions(
                        prices, management, lab, List.of("--pricing.cache.strategy=lock"), List.of("--lab.rate=50")));
    }

    @Test
    void namesATakenPortAndHowToChangeIt() throws IOException {
        try (ServerSocket taken = new ServerSocket(lab, 1, InetAddress.getLoopbackAddress())) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> withLabPort("" + taken.getLocalPort()))
                    .withMessageContainingAll("Port " + lab + " is taken", "LAB_PORT");
        }
    }

    @Test
    void refusesPortsThatCannotWork() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> withLabPort("http"))
                .withMessageContaining("LAB_PORT");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> withLabPort("" + prices))
                .withMessageContaining("differ");
    }

    private void withLabPort(String port) {
        DemoOptions.parse("--prices.port=" + prices, "--management.port=" + management, "--lab.port=" + port);
    }
}
