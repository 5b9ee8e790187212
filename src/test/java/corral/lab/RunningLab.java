package corral.lab;

import corral.support.Database;
import corral.support.Http;
import corral.support.Ports;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.ToLongFunction;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.flywaydb.core.Flyway;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.JsonNode;

/** The local demo, with fewer rows and a shorter tour. */
final class RunningLab implements AutoCloseable {

    static final int RATE = 100;
    static final int SCENE_SECONDS = 3;
    static final String GRAFANA = "http://localhost:3000/";

    final int port = Ports.free();
    final int pricesPort = Ports.free();
    final Database database = PostgresServer.shared().createDatabase();
    final LocalFleet fleet;
    final ConfigurableApplicationContext context;
    private RedisServer redis = RedisServer.process(Ports.free(), "");

    RunningLab() {
        seed();
        // A restarted instance would warm the key up with a TTL that outlasts these short scenes.
        fleet = new LocalFleet(database, redis, pricesPort, Ports.free(), List.of("--pricing.cache.warm-up-timeout=0"));
        fleet.awaitReady();
        context = LabApplication.start(fleet.labArguments(
                port,
                List.of(
                        "--lab.rate=" + RATE,
                        "--lab.tour.scene=" + SCENE_SECONDS + "s",
                        "--lab.deadline=6s",
                        "--lab.links.grafana=" + GRAFANA,
                        "--lab.tour.ttl=1200ms",
                        "--spring.main.register-shutdown-hook=false")));
    }

    /** The demo leaves tables that hold other rows alone, so these take the place of its millions. */
    private void seed() {
        Flyway.configure()
                .dataSource(database.url(), database.user(), database.password())
                .load()
                .migrate();
        database.jdbc().execute("""
                INSERT INTO products (id, category_id, region)
                SELECT n, n % 3, CASE WHEN n <= 200 THEN 'store-' || to_char(n, 'FM000') ELSE 'eu' END
                FROM generate_series(1, 300) n;
                INSERT INTO competitor_prices (product_id, competitor_price)
                SELECT id, 100 * random()
                FROM products, generate_series(1, CASE region WHEN 'eu' THEN 1000 ELSE 1 END);
                INSERT INTO order_items (product_id, qty) SELECT id, 1 FROM products;
                ANALYZE""");
    }

    /** Sends what {@code curl -d form} would. */
    Http.Reply send(String method, String path, String form) {
        return Http.send(method, port, "/api/" + path, form, "Content-Type", "application/x-www-form-urlencoded")
                .join();
    }

    JsonNode state() {
        return Http.get(port, "/api/state?seconds=300").json();
    }

    /** A setting as each instance itself reports it. */
    List<String> setting(String name) {
        return fleet.instances().stream()
                .map(instance ->
                        instance.actuator("pricecache").json().get(name).asString())
                .toList();
    }

    /** The whole seconds that began after this moment. */
    List<Sample> secondsSince(Instant start) {
        return context.getBean(Timeline.class).between(start.plusSeconds(1), Instant.now());
    }

    long sum(Instant start, ToLongFunction<Sample> field) {
        return secondsSince(start).stream().mapToLong(field).sum();
    }

    void withoutRedis(Runnable action) {
        redis.close();
        try {
            action.run();
        } finally {
            redis = RedisServer.process(redis.port(), "");
        }
    }

    /** Postgres drops this database's connections and takes no new ones. Other tests share the server. */
    void withoutPostgres(Runnable action) {
        JdbcTemplate admin =
                new Database(database.host(), database.port(), "postgres", database.user(), database.password()).jdbc();
        admin.execute("ALTER DATABASE " + database.name() + " ALLOW_CONNECTIONS false");
        try {
            admin.queryForList(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ?", database.name());
            action.run();
        } finally {
            admin.execute("ALTER DATABASE " + database.name() + " ALLOW_CONNECTIONS true");
        }
    }

    /** Patient, so that a busy machine makes a test slow and not red. */
    static ConditionFactory await() {
        return Awaitility.await().atMost(Duration.ofSeconds(60));
    }

    @Override
    public void close() {
        context.close();
        fleet.close();
        redis.close();
    }
}
