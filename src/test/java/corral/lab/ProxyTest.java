package corral.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import corral.lab.load.LoadGenerator;
import corral.support.Haproxy;
import corral.support.Http;
import corral.support.Ports;
import corral.support.Service;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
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

    private static final int HANG_UP = 0;

    private final Kind kind;
    private final List<Stub> stubs = List.of(new Stub(), new Stub(), new Stub());
    private final Stub faulty = stubs.get(0);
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
                            .map(Stub::port)
                            .toList());
        }
    }

    @AfterEach
    void stop() throws Exception {
        proxy.close();
        stubs.forEach(stub -> {
            stub.prices.stop(0);
            stub.management.stop(0);
        });
    }

    @Test
    void aGetThatIsHungUpOnGoesToAnotherInstance() throws InterruptedException {
        faulty.status = HANG_UP;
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
        stubs.forEach(stub -> stub.status = HANG_UP);
        // HAProxy may pass the hang-up on instead of answering.
        Http.send("POST", port, "/prices/eu", "").exceptionally(hungUp -> null).join();
        assertThat(stubs.stream().mapToInt(stub -> stub.requests.get()).sum()).isOne();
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

    private static final class Stub implements Service {
        final HttpServer prices = server();
        final HttpServer management = server();
        final AtomicInteger requests = new AtomicInteger();
        volatile int status = 200;
        volatile boolean ready = true;

        Stub() {
            prices.createContext("/prices", exchange -> {
                requests.incrementAndGet();
                answer(exchange, status);
            });
            management.createContext("/actuator/health/readiness", exchange -> answer(exchange, ready ? 200 : 503));
        }

        @Override
        public int port() {
            return prices.getAddress().getPort();
        }

        @Override
        public int managementPort() {
            return management.getAddress().getPort();
        }

        private static void answer(HttpExchange exchange, int status) throws IOException {
            if (status != HANG_UP) {
                exchange.sendResponseHeaders(status, -1);
            }
            exchange.close();
        }

        private static HttpServer server() {
            try {
                HttpServer server =
                        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), Ports.free()), 0);
                server.start();
                return server;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
