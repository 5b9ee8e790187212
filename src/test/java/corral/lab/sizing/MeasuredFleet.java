package corral.lab.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import corral.lab.load.LoadGenerator;
import corral.lab.load.Response;
import corral.lab.load.Zipf;
import corral.support.Database;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import corral.support.ServiceProcess;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import tools.jackson.databind.json.JsonMapper;

/**
 * Real instances, Redis and Postgres under a workload's traffic. The query sleeps for its time, so that a small
 * machine can stand in for a database of many cores. The limiter's permits are those cores.
 */
final class MeasuredFleet implements AutoCloseable {

    private static final Duration SETTLING = Duration.ofSeconds(12);
    private static final Duration MEASURED = Duration.ofSeconds(24);

    record Measured(
            double herd, double queriesPerSecond, double cores, double waitedShare, double fillSeconds, long failed) {}

    private final Workload workload;
    private final Database database = PostgresServer.shared().createDatabase();
    private final RedisServer redis = RedisServer.start();
    private final List<ServiceProcess> instances;
    private final LoadGenerator load;
    private final Random random = new Random(1);

    MeasuredFleet(Workload workload) throws InterruptedException {
        this.workload = workload;
        seed();
        List<String> arguments = new ArrayList<>(List.of(
                "--pricing.cache.ttl=" + workload.ttl().toMillis() + "ms",
                "--pricing.cache.stale-while-revalidate="
                        + workload.staleWindow().toMillis() + "ms",
                "--pricing.cache.idle-timeout=" + workload.idleTimeout().toMillis() + "ms",
                "--pricing.cache.max-concurrent-queries=" + new Model(workload).permits(),
                "--pricing.cache.warm-up-timeout=0",
                "--spring.datasource.hikari.minimum-idle=" + new Model(workload).permits()));
        arguments.addAll(database.arguments());
        arguments.addAll(redis.arguments());
        instances = Stream.generate(() -> ServiceProcess.start(arguments))
                .limit(workload.instances())
                .toList();
        instances.forEach(ServiceProcess::awaitReady);
        load = new LoadGenerator(instances.stream()
                .map(instance -> URI.create("http://127.0.0.1:" + instance.port()))
                .toList());
        send("warm-up", SETTLING);
    }

    /** Each strategy has regions of its own, so that it starts cold. */
    private void seed() {
        Flyway.configure()
                .dataSource(database.url(), database.user(), database.password())
                .load()
                .migrate();
        database.jdbc().execute("""
                INSERT INTO products (id, category_id, region)
                SELECT row_number() OVER (), 1, name || '-' || rank
                FROM unnest('{warm-up,%s}'::text[]) name, generate_series(0, %d) rank;
                INSERT INTO competitor_prices (product_id, competitor_price) SELECT id, 10 FROM products;
                INSERT INTO order_items (product_id, qty) SELECT id, 1 FROM products;
                ANALYZE;
                -- The aggregate reads this more than once, and each read sleeps until the same moment.
                ALTER TABLE order_items RENAME TO sales;
                CREATE VIEW order_items AS SELECT * FROM sales
                WHERE (SELECT pg_sleep_until(statement_timestamp() + interval '%d ms')) IS NOT NULL""".formatted(
                        String.join(",", Cycles.STRATEGIES),
                        workload.keys(),
                        workload.query().toMillis()));
    }

    Measured measure(String strategy) throws InterruptedException {
        instances.forEach(instance -> assertThat(
                        instance.set("{\"strategy\":\"" + strategy + "\"}").status())
                .isEqualTo(200));
        List<Response> cold = send(strategy, SETTLING);
        long queriesBefore = database.completedAggregates();
        double busyBefore = busySeconds();
        long start = System.nanoTime();
        List<Response> steady = send(strategy, MEASURED);
        double elapsed = (System.nanoTime() - start) / 1e9;

        double waitedShare = (double) steady.stream().filter(Response::waited).count() / steady.size();
        return new Measured(
                herd(steady),
                (database.completedAggregates() - queriesBefore) / elapsed,
                (busySeconds() - busyBefore) / elapsed,
                waitedShare,
                secondsToFill(cold, Model.FULL * (1 - waitedShare)),
                steady.stream().filter(response -> !response.ok()).count());
    }

    private List<Response> send(String regions, Duration duration) throws InterruptedException {
        Zipf zipf = new Zipf(workload.keys(), workload.skew());
        Queue<Response> responses = new ConcurrentLinkedQueue<>();
        load.run((int) workload.rate(), duration, () -> "/prices/" + regions + "-" + zipf.draw(random), responses::add);
        return List.copyOf(responses);
    }

    /** The different results that the hottest key's readers saw, per expiry. It misses one that nobody read. */
    private double herd(List<Response> responses) {
        List<Instant> starts = responses.stream()
                .filter(response -> response.ok() && rank(response) == 0)
                .map(response -> Instant.parse(JsonMapper.shared()
                        .readTree(response.body())
                        .get("computedAt")
                        .asString()))
                .distinct()
                .sorted()
                .toList();
        // The results before the first gap were left from before the measurement.
        int[] gaps = IntStream.range(1, starts.size())
                .filter(i ->
                        starts.get(i - 1).plus(workload.query().multipliedBy(2)).isBefore(starts.get(i)))
                .toArray();
        return (double) (starts.size() - gaps[0]) / gaps.length;
    }

    /** How long it took until the keys that had been answered once made up this share of the traffic. */
    private double secondsToFill(List<Response> responses, double share) {
        double total =
                IntStream.range(0, workload.keys()).mapToDouble(this::weight).sum();
        long start = responses.stream().mapToLong(Response::dueNanos).min().orElseThrow();
        Set<Integer> loaded = new HashSet<>();
        double covered = 0;
        for (Response response : responses.stream()
                .sorted(Comparator.comparingLong(MeasuredFleet::endNanos))
                .toList()) {
            if (response.ok() && loaded.add(rank(response))) {
                covered += weight(rank(response)) / total;
            }
            if (covered >= share) {
                return (endNanos(response) - start) / 1e9;
            }
        }
        return Double.POSITIVE_INFINITY;
    }

    private double busySeconds() {
        return database.jdbc().queryForObject("""
                SELECT sum(total_exec_time) / 1000 FROM pg_stat_statements
                WHERE query LIKE ? AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())""", Double.class, "%percentile_cont%");
    }

    private double weight(int rank) {
        return Math.pow(rank + 1.0, -workload.skew());
    }

    private static int rank(Response response) {
        return Integer.parseInt(response.path().substring(response.path().lastIndexOf('-') + 1));
    }

    private static long endNanos(Response response) {
        return response.dueNanos() + response.latency().toNanos();
    }

    @Override
    public void close() {
        load.close();
        instances.forEach(ServiceProcess::close);
        redis.close();
    }
}
