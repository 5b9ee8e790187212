package corral.benchmark.rig;

import corral.support.PostgresServer;
import java.util.List;
import java.util.stream.Stream;

/** One Postgres and one Redis, for the whole run. */
public final class Servers implements AutoCloseable {
    private final PostgresServer postgres = PostgresServer.start();
    private final Redis redis = new Redis();

    public PricesDatabase createDatabase() {
        return new PricesDatabase(postgres.createDatabase());
    }

    public Redis redis() {
        return redis;
    }

    /** The command line of a service that uses this database and the Redis. */
    public List<String> arguments(PricesDatabase database, String... more) {
        return Stream.of(database.address().arguments(), redis.server().arguments(), List.of(more))
                .flatMap(List::stream)
                .toList();
    }

    public String describe() {
        try (PricesDatabase database = createDatabase()) {
            return "%d cores, %s %s, JDK %s, Postgres %s, Redis %s"
                    .formatted(
                            Runtime.getRuntime().availableProcessors(),
                            System.getProperty("os.name"),
                            System.getProperty("os.arch"),
                            System.getProperty("java.version"),
                            database.version(),
                            redis.info("redis_version"));
        }
    }

    @Override
    public void close() {
        redis.close();
        postgres.close();
    }
}
