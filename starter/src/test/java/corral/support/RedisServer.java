package corral.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.testcontainers.containers.GenericContainer;
import redis.embedded.core.ExecutableProvider;

/** A real Redis: the one on the PATH, else the bundled one, or under {@code -Pcontainers} a container. */
public final class RedisServer implements AutoCloseable {

    private static Path program;

    private final String host;
    private final int port;
    private final Runnable stop;

    private RedisServer(String host, int port, Runnable stop) {
        this.host = host;
        this.port = port;
        this.stop = stop;
        await().atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(20))
                .ignoreExceptions()
                .until(this::answers);
    }

    public static RedisServer start() {
        if (!PostgresServer.IN_CONTAINERS) {
            return process(Ports.free(), "");
        }
        GenericContainer<?> redis = new GenericContainer<>("redis:8.2.9-alpine");
        redis.addExposedPort(6379);
        redis.start();
        return new RedisServer(redis.getHost(), redis.getFirstMappedPort(), redis::stop);
    }

    /** Always a process, for tests that kill it or that join several into one topology. */
    public static RedisServer process(int port, String configuration, String... arguments) {
        Path folder = Child.scratchFolder();
        try {
            Path file = Files.writeString(
                    folder.resolve("redis.conf"), "bind 127.0.0.1\nport %d\n%s\n".formatted(port, configuration));
            List<String> command = new ArrayList<>(List.of(program().toString(), file.toString()));
            command.addAll(arguments.length == 0 ? List.of("--save", "") : List.of(arguments));
            return new RedisServer("127.0.0.1", port, new Child(folder, command)::close);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String host() {
        return host;
    }

    public int port() {
        return port;
    }

    /** The command-line arguments that point a service at it. */
    public List<String> arguments() {
        return List.of("--spring.data.redis.host=" + host, "--spring.data.redis.port=" + port);
    }

    /** Kills it. */
    @Override
    public void close() {
        stop.run();
    }

    private boolean answers() throws IOException {
        try (Socket socket = new Socket(host, port)) {
            socket.setSoTimeout(1000);
            socket.getOutputStream().write("PING\r\n".getBytes(UTF_8));
            return socket.getInputStream().read() > 0;
        }
    }

    private static synchronized Path program() throws IOException {
        if (program == null) {
            program = Programs.find("redis-server").orElse(null);
        }
        if (program == null) {
            program = ExecutableProvider.newJarResourceProvider().get().toPath();
        }
        return program;
    }
}
