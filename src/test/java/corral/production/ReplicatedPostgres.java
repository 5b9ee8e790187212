package corral.production;

import corral.support.Database;
import corral.support.Eventually;
import corral.support.Ports;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import org.springframework.util.FileSystemUtils;

/** A Postgres and its streaming replica, which begins as a copy of the stopped primary's files. */
final class ReplicatedPostgres implements AutoCloseable {

    private final EmbeddedPostgres primary;
    private final EmbeddedPostgres replica;

    ReplicatedPostgres(Path folder) throws IOException {
        Path original = folder.resolve("primary");
        Path copy = folder.resolve("replica");
        start(original).close();
        FileSystemUtils.copyRecursively(original, copy);
        Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rwx------"));
        primary = start(original);
        Files.createFile(copy.resolve("standby.signal"));
        Files.writeString(
                copy.resolve("postgresql.auto.conf"),
                "primary_conninfo = 'host=127.0.0.1 port=%d user=postgres'".formatted(primary.getPort()));
        replica = start(copy);
    }

    Database primary() {
        return primary("postgres");
    }

    Database primary(String user) {
        return new Database("127.0.0.1", primary.getPort(), "postgres", user, "");
    }

    Database replica(String user) {
        return new Database("127.0.0.1", replica.getPort(), "postgres", user, "");
    }

    void holdReplicaBack() {
        replica("postgres").jdbc().execute("SELECT pg_wal_replay_pause()");
        Eventually.until(() -> askReplica("pg_get_wal_replay_pause_state() = 'paused'"));
    }

    void letReplicaCatchUp() {
        String written = primary().jdbc().queryForObject("SELECT pg_current_wal_insert_lsn()::text", String.class);
        primary().jdbc().execute("CHECKPOINT");
        replica("postgres").jdbc().execute("SELECT pg_wal_replay_resume()");
        Eventually.until(() -> askReplica("pg_last_wal_replay_lsn() >= '" + written + "'"));
    }

    @Override
    public void close() throws IOException {
        replica.close();
        primary.close();
    }

    private boolean askReplica(String condition) {
        return replica("postgres").jdbc().queryForObject("SELECT " + condition, Boolean.class);
    }

    private static EmbeddedPostgres start(Path data) throws IOException {
        return EmbeddedPostgres.builder()
                .setDataDirectory(data)
                .setCleanDataDirectory(false)
                .setPort(Ports.free())
                .setPGStartupWait(Duration.ofSeconds(60))
                .setServerConfig("listen_addresses", "127.0.0.1")
                .setOutputRedirector(ProcessBuilder.Redirect.DISCARD)
                .start();
    }
}
