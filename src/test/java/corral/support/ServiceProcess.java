package corral.support;

import static org.awaitility.Awaitility.await;

import corral.CorralApplication;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The service as a JVM of its own, in a 256 MB heap, on loopback. */
public record ServiceProcess(Child child, int port, int managementPort) implements Service, AutoCloseable {

    /** Gives up peak speed for a start that is twice as quick. */
    public static final List<String> QUICK_START = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

    public static ServiceProcess start(List<String> arguments) {
        return startUnder(List.of(), arguments);
    }

    /** With the launcher's words in front of {@code java}. */
    static ServiceProcess startUnder(List<String> launcher, List<String> arguments) {
        return start(launcher, CorralApplication.class, QUICK_START, Ports.free(), Ports.free(), arguments);
    }

    /** Returns at once; see {@link #awaitReady}. */
    public static ServiceProcess start(
            Class<?> main, List<String> jvmOptions, int port, int managementPort, List<String> arguments) {
        return start(List.of(), main, jvmOptions, port, managementPort, arguments);
    }

    private static ServiceProcess start(
            List<String> launcher,
            Class<?> main,
            List<String> jvmOptions,
            int port,
            int managementPort,
            List<String> arguments) {
        Path folder = Child.scratchFolder();
        List<String> command = new ArrayList<>(launcher);
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError", "-Djava.io.tmpdir=" + folder));
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(
                "--server.address=127.0.0.1", "--server.port=" + port, "--management.server.port=" + managementPort));
        command.addAll(arguments);
        return new ServiceProcess(new Child(folder, command), port, managementPort);
    }

    public ServiceProcess awaitReady() {
        await().atMost(Duration.ofMinutes(3))
                .failFast(() -> {
                    if (!child.process().isAlive()) {
                        throw new AssertionError("The service stopped:\n" + child.log());
                    }
                })
                .ignoreExceptions()
                .until(this::isReady);
        return this;
    }

    /** SIGKILL. Returns when it is gone. */
    public void kill() {
        child.kill();
    }

    /** SIGTERM. Returns at once. */
    public void terminate() {
        child.process().destroy();
    }

    @Override
    public void close() {
        child.close();
    }
}
