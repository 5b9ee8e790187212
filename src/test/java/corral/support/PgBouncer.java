package corral.support;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The real PgBouncer in transaction mode, in front of one database. */
public record PgBouncer(Child child, Database database) implements AutoCloseable {

    /** How many sessions it opens to Postgres. */
    public static final int SESSIONS = 3;

    public static PgBouncer start(Database server) {
        Path program = Programs.require("pgbouncer");
        Database pooled = new Database("127.0.0.1", Ports.free(), "pooled", server.user(), server.password());
        String password = server.password().isEmpty() ? "" : " password=" + server.password();
        // It refuses to run as root.
        String user = "root".equals(System.getProperty("user.name")) ? "user = nobody" : "";
        Path folder = Child.scratchFolder();
        try {
            Files.writeString(folder.resolve("pgbouncer.ini"), """
                    [databases]
                    pooled = host=%s port=%s dbname=%s user=%s%s
                    [pgbouncer]
                    listen_addr = 127.0.0.1
                    listen_port = %s
                    unix_socket_dir =
                    auth_type = any
                    pool_mode = transaction
                    default_pool_size = %s
                    %s
                    """.formatted(
                            server.host(),
                            server.port(),
                            server.name(),
                            server.user(),
                            password,
                            pooled.port(),
                            SESSIONS,
                            user));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Child child = new Child(folder, List.of(program.toString(), "pgbouncer.ini"));
        await().atMost(Duration.ofSeconds(30))
                .failFast(() -> {
                    if (!child.process().isAlive()) {
                        throw new AssertionError("PgBouncer stopped:\n" + child.log());
                    }
                })
                .ignoreExceptions()
                .until(() -> pooled.jdbc().queryForObject("SELECT true", Boolean.class));
        return new PgBouncer(child, pooled);
    }

    @Override
    public void close() {
        child.close();
    }
}
