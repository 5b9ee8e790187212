package corral.lab;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import corral.support.Ports;
import corral.support.Service;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** What a proxy sees of an instance: a status that the test chooses, and readiness. */
final class StubInstance implements Service {
    static final int HANG_UP = 0;
    static final int NEVER_ANSWER = -1;

    final HttpServer prices = server();
    final AtomicInteger requests = new AtomicInteger();
    volatile int status = 200;
    volatile boolean ready = true;

    StubInstance() {
        prices.createContext("/prices", exchange -> {
            requests.incrementAndGet();
            answer(exchange, status);
        });
        prices.createContext("/readyz", exchange -> answer(exchange, ready ? 200 : 503));
    }

    static int requestsTo(List<StubInstance> stubs) {
        return stubs.stream().mapToInt(stub -> stub.requests.get()).sum();
    }

    @Override
    public int port() {
        return prices.getAddress().getPort();
    }

    @Override
    public int managementPort() {
        throw new UnsupportedOperationException("A proxy needs only the prices port");
    }

    void close() {
        prices.stop(0);
    }

    private static void answer(HttpExchange exchange, int status) throws IOException {
        if (status == NEVER_ANSWER) {
            return;
        }
        if (status != HANG_UP) {
            exchange.sendResponseHeaders(status, -1);
        }
        exchange.close();
    }

    private static HttpServer server() {
        try {
            HttpServer server =
                    HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), Ports.free()), 1024);
            server.start();
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
