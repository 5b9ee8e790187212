package corral.lab.load;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class LoadGeneratorTest {

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<HttpServer> servers = new ArrayList<>();
    private final Tally tally = new Tally();

    @AfterEach
    void stop() {
        servers.forEach(server -> server.stop(0));
        threads.shutdownNow();
    }

    @Test
    void keepsSendingWhileNothingIsAnswered() throws Exception {
        CountDownLatch arrived = new CountDownLatch(20);
        URI server = serve(exchange -> {
            arrived.countDown();
            answer(exchange, Uninterruptibles.awaitUninterruptibly(arrived, ofSeconds(5)) ? 200 : 500);
        });
        try (LoadGenerator load = new LoadGenerator(List.of(server))) {
            load.run(100, ofMillis(200), () -> "/", tally);
        }
        assertThat(tally.total().count()).isEqualTo(20);
        assertThat(tally.total().errors()).isEmpty();
    }

    @Test
    void countsItsOwnLatenessAsLatency() throws Exception {
        try (LoadGenerator load = new LoadGenerator(List.of(serve(exchange -> answer(exchange, 200))))) {
            load.run(
                    1000,
                    ofMillis(5),
                    () -> {
                        Uninterruptibles.sleepUninterruptibly(ofMillis(100));
                        return "/";
                    },
                    tally);
        }
        assertThat(tally.total().max()).isGreaterThan(ofMillis(490));
    }

    @Test
    void sharesRequestsBetweenTargetsAndReadsTheCacheHeaders() throws Exception {
        URI waits = serve(exchange -> {
            exchange.getResponseHeaders().add("Cache-Status", "corral; fwd=uri-miss; collapsed");
            exchange.getResponseHeaders().add("Connection", "close");
            answer(exchange, 200);
        });
        URI hits = serve(exchange -> {
            exchange.getResponseHeaders().add("Cache-Status", "corral; hit; ttl=2");
            exchange.getResponseHeaders().add("Age", "8");
            answer(exchange, 200);
        });
        URI refuses = serve(exchange -> answer(exchange, 503));
        URI hangsUp = serve(HttpExchange::close);
        try (LoadGenerator load = new LoadGenerator(List.of(waits, hits, refuses, hangsUp))) {
            load.run(200, ofMillis(200), () -> "/", tally);
        }
        Figures figures = tally.interval();
        assertThat(figures.waitedShare()).isEqualTo(0.25);
        assertThat(figures.errors()).isEqualTo(Map.of(503, 10L, Response.NO_ANSWER, 10L));
        assertThat(figures.meanAge()).isEqualTo(ofSeconds(4));
        assertThat(figures.maxAge()).isEqualTo(ofSeconds(8));
        assertThat(tally.interval().count()).isZero();
        assertThat(tally.total()).isEqualTo(figures);
    }

    @Test
    void boundsRequestsInFlightAndGivesUpOnThem() throws Exception {
        try (LoadGenerator load = new LoadGenerator(List.of(serve(exchange -> {})), 3, ofSeconds(2))) {
            load.run(1000, ofMillis(10), () -> "/", tally);
        }
        assertThat(tally.total().errors()).isEqualTo(Map.of(Response.NO_ANSWER, 3L, Response.NOT_SENT, 7L));
    }

    @Test
    void doesNotSendARequestThatIsPastItsDeadline() throws Exception {
        CompletableFuture<Response> late = new CompletableFuture<>();
        try (LoadGenerator load = new LoadGenerator(List.of(serve(exchange -> answer(exchange, 200))))) {
            load.send(0, "/", System.nanoTime() - ofSeconds(11).toNanos(), late::complete);
            assertThat(late.get().status()).isEqualTo(Response.NOT_SENT);
        }
    }

    @Test
    void stopsWhenInterrupted() throws Exception {
        AtomicInteger sent = new AtomicInteger();
        try (LoadGenerator load = new LoadGenerator(List.of(serve(exchange -> answer(exchange, 200))))) {
            assertThatThrownBy(() -> load.run(
                            100,
                            ofSeconds(20),
                            () -> {
                                if (sent.incrementAndGet() == 3) {
                                    Thread.currentThread().interrupt();
                                }
                                return "/";
                            },
                            tally))
                    .isInstanceOf(InterruptedException.class);
        }
        assertThat(sent).hasValue(3);
    }

    private URI serve(HttpHandler handler) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
        server.createContext("/", handler);
        server.setExecutor(threads);
        server.start();
        servers.add(server);
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    private static void answer(HttpExchange exchange, int status) throws IOException {
        exchange.sendResponseHeaders(status, -1);
        exchange.close();
    }
}
