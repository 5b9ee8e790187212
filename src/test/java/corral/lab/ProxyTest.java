package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import corral.lab.load.LoadGenerator;
import corral.support.Haproxy;
import corral.support.Http;
import corral.support.Ports;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Compose's proxy and the local demo's must treat a failing instance alike. */
@ParameterizedClass
@EnumSource
class ProxyTest {

    enum Kind {
        HAPROXY,
        LOCAL
    }

    private final Kind kind;
    private final List<StubInstance> stubs = List.of(new StubInstance(), new StubInstance(), new StubInstance());
    private final StubInstance faulty = stubs.get(0);
    private AutoCloseable proxy = () -> {};
    private int port;

    ProxyTest(Kind kind) {
        this.kind = kind;
    }

    @BeforeEach
    void start() {
        if (kind == Kind.HAPROXY) {
            Haproxy haproxy = Haproxy.start(stubs);
            port = haproxy.port();
            proxy = haproxy;
        } else {
            port = Ports.free();
            proxy = new RetryingProxy(
                    port,
                    () -> stubs.stream()
                            .filter(stub -> stub.ready)
                            .map(StubInstance::port)
                            .toList());
        }
    }

    @AfterEach
    void stop() throws Exception {
        proxy.close();
        stubs.forEach(StubInstance::close);
    }

    @Test
    void aGetThatIsHungUpOnGoesToAnotherInstance() throws InterruptedException {
        faulty.status = StubInstance.HANG_UP;
        assertThat(statuses(12)).containsOnly(200);
        assertThat(faulty.requests).hasPositiveValue();
    }

    @Test
    void aRefusedConnectionGoesToAnotherInstance() throws InterruptedException {
        faulty.prices.stop(0);
        assertThat(statuses(12)).containsOnly(200);
    }

    @Test
    void a503IsPassedOnAndNotRepeated() throws InterruptedException {
        faulty.status = 503;
        assertThat(statuses(12)).filteredOn(status -> status == 503).hasSize(4);
        assertThat(stubs).allSatisfy(stub -> assertThat(stub.requests).hasValue(4));
    }

    @Test
    void aPostIsNotRepeated() {
        stubs.forEach(stub -> stub.status = StubInstance.HANG_UP);
        // HAProxy may pass the hang-up on instead of answering.
        Http.send("POST", port, "/prices/eu", "").exceptionally(hungUp -> null).join();
        assertThat(StubInstance.requestsTo(stubs)).isOne();
    }

    @Test
    void anInstanceGetsRequestsOnlyWhileItIsReady() {
        faulty.status = 500;
        faulty.ready = false;
        await().until(() -> !statuses(6).contains(500));
        faulty.ready = true;
        await().until(() -> statuses(6).contains(500));
    }

    /** The JDK's client would hide a hang-up by repeating the GET itself. */
    private List<Integer> statuses(int count) throws InterruptedException {
        List<Integer> statuses = new CopyOnWriteArrayList<>();
        try (LoadGenerator load = new LoadGenerator(List.of(URI.create("http://127.0.0.1:" + port)))) {
            load.run(
                    50,
                    Duration.ofMillis(20L * count),
                    () -> "/prices/eu",
                    response -> statuses.add(response.status()));
        }
        return statuses;
    }
}
