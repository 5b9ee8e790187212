package corral.support;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.testcontainers.postgresql.PostgreSQLContainer;

/** A real Postgres: a process on loopback, or under {@code -Pcontainers} a container. */
public final class PostgresServer implements AutoCloseable {

    static final boolean IN_CONTAINERS = "containers".equals(System.getProperty("corral.servers"));

    private static final Map<String, String> SETTINGS = Map.of(
            "shared_preload_libraries", "pg_stat_statements",
            "max_connections", "300",
            "shared_buffers", "256MB",
            "fsync", "off");

    private static PostgresServer shared;

    private final Database admin;
    private final Runnable stop;
    private final AtomicInteger databases = new AtomicInteger();

    private PostgresServer(Database admin, Runnable stop) {
        this.admin = admin;
        this.stop = stop;
    }

    /** One server for all the tests in this JVM. It stops when the JVM does. */
    public static synchronized PostgresServer shared() {
        if (shared == null) {
            shared = start();
        }
        return shared;
    }

    public static PostgresServer start() {
        return IN_CONTAINERS ? container() : process();
    }

    public Database admin() {
        return admin;
    }

    /** An empty database, apart from the pg_stat_statements extension in a schema of its own. */
    public Database createDatabase() {
        String name = "corral_" + databases.incrementAndGet();
        admin.jdbc().execute("CREATE DATABASE " + name);
        admin.jdbc().execute("ALTER DATABASE " + name + " SET search_path = public, stats");
        Database database = new Database(admin.host(), admin.port(), name, admin.user(), admin.password());
        database.jdbc().execute("CREATE SCHEMA stats; CREATE EXTENSION pg_stat_statements SCHEMA stats");
        return database;
    }

    @Override
    public void close() {
        stop.run();
    }

    private static PostgresServer process() {
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setPort(Ports.free())
                .setPGStartupWait(Duration.ofSeconds(60))
                .setServerConfig("listen_addresses", "127.0.0.1")
                .setOutputRedirector(ProcessBuilder.Redirect.DISCARD);
        SETTINGS.forEach(builder::setServerConfig);
        try {
            EmbeddedPostgres postgres = builder.start();
            return new PostgresServer(new Database("127.0.0.1", postgres.getPort(), "postgres", "postgres", ""), () -> {
                try {
                    postgres.close();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static PostgresServer container() {
        List<String> command = new ArrayList<>(List.of("postgres"));
        SETTINGS.forEach((name, value) -> command.addAll(List.of("-c", name + "=" + value)));
        PostgreSQLContainer postgres = new PostgreSQLContainer("postgres:17.11-alpine");
        postgres.setCommand(command.toArray(String[]::new));
        postgres.start();
        return new PostgresServer(
                new Database(
                        postgres.getHost(),
                        postgres.getFirstMappedPort(),
                        postgres.getDatabaseName(),
                        postgres.getUsername(),
                        postgres.getPassword()),
                postgres::stop);
    }
}
