package shop;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import redis.embedded.RedisServer;

/** Two instances of the shop, with a real Postgres and a real Redis of their own on loopback. */
final class Fleet implements AutoCloseable {

    private static final String DATABASE = """
            CREATE EXTENSION pg_stat_statements;
            CREATE TABLE product (id bigserial PRIMARY KEY, tenant text, sku text, cents int, stock int);
            INSERT INTO product (tenant, sku, cents, stock) VALUES
              ('acme', 'cup', 300, 5), ('acme', 'hat', 900, 7), ('acme', 'pen', 100, 9), ('acme', 'tea', 500, 3),
              ('globex', 'pen', 150, 1);
            """;

    private final EmbeddedPostgres postgres;
    private final RedisServer redis;
    private final JdbcTemplate jdbc;
    private final ExecutorService callers = Executors.newFixedThreadPool(200);
    final ConfigurableApplicationContext a;
    final ConfigurableApplicationContext b;

    /** With the starter off, Spring Boot sets up its own Redis cache. */
    Fleet(boolean starter) throws IOException {
        postgres = EmbeddedPostgres.builder()
                .setServerConfig("shared_preload_libraries", "pg_stat_statements")
                .setPGStartupWait(Duration.ofMinutes(1))
                .setOutputRedirector(ProcessBuilder.Redirect.DISCARD)
                .start();
        jdbc = new JdbcTemplate(postgres.getPostgresDatabase());
        jdbc.execute(DATABASE);
        int redisPort = freePort();
        redis = RedisServer.newRedisServer()
                .bind("127.0.0.1")
                .port(redisPort)
                .setting("save \"\"")
                .build();
        redis.start();
        String[] settings = {
            "--corral.enabled=" + starter,
            "--spring.datasource.url=" + postgres.getJdbcUrl("postgres", "postgres"),
            "--spring.data.redis.host=127.0.0.1",
            "--spring.data.redis.port=" + redisPort,
            "--server.address=127.0.0.1",
            "--server.port=0",
            "--spring.main.banner-mode=off"
        };
        SpringApplication shop = new SpringApplication(ShopApplication.class);
        shop.setMainApplicationClass(ShopApplication.class);
        a = shop.run(settings);
        b = shop.run(settings);
    }

    /** The slow queries since the last call, as Postgres counted them. */
    int queries() {
        int count = jdbc.queryForObject(
                "SELECT coalesce(sum(calls), 0) FROM pg_stat_statements WHERE query LIKE '%pg_sleep%'", Integer.class);
        jdbc.execute("SELECT pg_stat_statements_reset()");
        return count;
    }

    /** Starts each call on time, whether or not the last has ended, on the two instances in turn. */
    <T> List<T> call(String tenant, int count, Duration gap, Function<ApplicationContext, T> call) {
        List<CompletableFuture<T>> calls = new ArrayList<>();
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            ApplicationContext instance = i % 2 == 0 ? a : b;
            LockSupport.parkNanos(start + i * gap.toNanos() - System.nanoTime());
            calls.add(CompletableFuture.supplyAsync(() -> Tenant.as(tenant, () -> call.apply(instance)), callers)
                    .orTimeout(1, TimeUnit.MINUTES));
        }
        return calls.stream().map(CompletableFuture::join).toList();
    }

    void stopRedis() throws IOException {
        redis.stop();
    }

    @Override
    public void close() throws IOException {
        callers.shutdownNow();
        a.close();
        b.close();
        redis.stop();
        postgres.close();
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
