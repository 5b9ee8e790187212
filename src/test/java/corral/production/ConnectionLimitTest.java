package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import corral.support.Catalog;
import corral.support.Connection;
import corral.support.Connection.Reply;
import corral.support.Eventually;
import corral.support.Instance;
import corral.support.RedisServer;
import corral.support.TestScheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** An instance with room for ten connections, and more clients than that. */
class ConnectionLimitTest {

    private static final int LIMIT = 10;

    private static final Catalog catalog = new Catalog();
    private static final RedisServer redis = RedisServer.start();
    private static final String coldRegion = catalog.newRegion();
    private static final TestScheduler scheduler = new TestScheduler(Duration.ZERO);
    private static final Instance service = new Instance()
            .with(scheduler)
            .with(catalog.database().arguments())
            .with(redis.arguments())
            .with("--server.tomcat.max-connections=" + LIMIT, "--pricing.cache.query-timeout=60s")
            .start();

    @AutoClose
    private final Closer connections = Closer.create();

    @AfterAll
    static void stop() {
        service.close();
        redis.close();
        catalog.close();
    }

    @Test
    void busyConnectionsTakeTurnsAndNoneIsCutOff() throws Exception {
        int clients = 3 * LIMIT;
        CountDownLatch served = new CountDownLatch(clients);
        // Each client keeps its connection busy until all have been served, as a proxy's pool would.
        Callable<Void> client = () -> {
            Connection connection = new Connection(service.port());
            try {
                for (int answers = 1; served.getCount() > 0; answers++) {
                    Reply reply = connection.request("GET /prices").reply();
                    assertThat(reply.status()).isEqualTo(200);
                    if (answers == 10) {
                        served.countDown();
                    }
                    if (reply.closes()) {
                        connection.close();
                        connection = new Connection(service.port());
                    }
                }
                return null;
            } finally {
                served.countDown();
                connection.close();
            }
        };
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try {
            for (Future<Void> outcome : threads.invokeAll(Collections.nCopies(clients, client))) {
                outcome.get();
            }
        } finally {
            threads.shutdownNow();
        }
    }

    @Test
    void whenEveryConnectionWaitsForAQueryANewClientIsRefusedAndTheOthersAreAnswered() throws IOException {
        catalog.closeGate();
        List<Connection> waiting = new ArrayList<>();
        try {
            for (int i = 0; i < LIMIT; i++) {
                waiting.add(connect().request("GET /prices/" + coldRegion));
            }
            Eventually.until(scheduler::waitingRequests, count -> count >= LIMIT - 1);

            // More than the limit, to show that a refusal gives its place back.
            for (int i = 0; i < 2 * LIMIT; i++) {
                Reply refusal = connect().request("GET /prices").reply();
                assertThat(refusal.status()).isEqualTo(503);
                assertThat(refusal.head()).contains("Retry-After: 1", "application/problem+json", "no-store");
                assertThat(refusal.body()).contains("Every connection");
            }
        } finally {
            catalog.openGate();
        }

        for (Connection connection : waiting) {
            assertThat(connection.reply().status()).isEqualTo(200);
        }
        assertThat(connect().request("GET /prices").reply().status()).isEqualTo(200);
    }

    private Connection connect() throws IOException {
        return connections.register(new Connection(service.port()));
    }
}
