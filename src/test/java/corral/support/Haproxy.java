package corral.support;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The real HAProxy on the configuration that compose ships, with only the addresses changed. */
public record Haproxy(Child child, int port) implements AutoCloseable {

    private static final int SERVERS = 3;

    /** Takes one to three instances. A server line left over gets a port on which nothing listens. */
    public static Haproxy start(List<? extends Service> instances) {
        Path program = Programs.require("haproxy");
        int port = Ports.free();
        Path folder = Child.scratchFolder();
        try {
            String configuration = Files.readString(Path.of("src/main/docker/haproxy.cfg"))
                    .replace("bind :8080", "bind 127.0.0.1:" + port);
            for (int i = 0; i < SERVERS; i++) {
                int instance = i < instances.size() ? instances.get(i).port() : Ports.free();
                configuration = configuration.replace("pricing-" + (i + 1) + ":8080", "127.0.0.1:" + instance);
            }
            Files.writeString(folder.resolve("haproxy.cfg"), configuration);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Child child = new Child(folder, List.of(program.toString(), "-db", "-f", "haproxy.cfg"));
        await().atMost(Duration.ofSeconds(30))
                .failFast(() -> {
                    if (!child.process().isAlive()) {
                        throw new AssertionError("HAProxy stopped:\n" + child.log());
                    }
                })
                .ignoreExceptions()
                .until(() -> Http.get(port, "/").status() > 0);
        return new Haproxy(child, port);
    }

    @Override
    public void close() {
        child.close();
    }
}
