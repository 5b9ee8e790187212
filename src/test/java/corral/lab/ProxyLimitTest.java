package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import corral.lab.load.LoadGenerator;
import corral.support.Haproxy;
import corral.support.Http;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Past its connection limit an instance takes seconds to refuse, so compose's proxy refuses first. */
class ProxyLimitTest {

    private static final int PER_INSTANCE = 1000;

    private final List<StubInstance> stubs = List.of(new StubInstance(), new StubInstance(), new StubInstance());

    @AfterEach
    void stop() {
        stubs.forEach(StubInstance::close);
    }

    @Test
    void aRequestThatNoInstanceHasRoomForGets503() {
        try (Haproxy proxy = Haproxy.start(stubs);
                LoadGenerator load = new LoadGenerator(
                        List.of(URI.create("http://127.0.0.1:" + proxy.port())), 1, Duration.ofMinutes(1))) {
            stubs.forEach(stub -> stub.status = StubInstance.NEVER_ANSWER);
            for (int sent = 1; sent <= PER_INSTANCE * stubs.size(); sent++) {
                load.send(0, "/prices/eu", System.nanoTime(), response -> {});
                if (sent % 200 == 0) { // In steps, so that no accept queue overflows.
                    await().until(() -> StubInstance.requestsTo(stubs), Integer.valueOf(sent)::equals);
                }
            }

            assertThat(Http.get(proxy.port(), "/prices/eu").status()).isEqualTo(503);
            assertThat(stubs).allSatisfy(stub -> assertThat(stub.requests).hasValue(PER_INSTANCE));
        }
    }
}
