package corral.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.util.FileSystemUtils;

/** A process with a scratch folder and a log. It never outlives this JVM's orderly exit. */
public final class Child implements AutoCloseable {

    private final Path folder;
    private final Process process;
    private final Thread reaper = new Thread(this::remove);

    public Child(Path folder, List<String> command) {
        this.folder = folder;
        try {
            process = new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("log").toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        try {
            Runtime.getRuntime().addShutdownHook(reaper);
        } catch (IllegalStateException exiting) {
            remove();
            throw exiting;
        }
    }

    public static Path scratchFolder() {
        try {
            return Files.createTempDirectory("corral");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Process process() {
        return process;
    }

    public String log() {
        try {
            return Files.readString(folder.resolve("log"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** SIGKILL. Returns when it is gone. */
    public void kill() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        awaitExit();
    }

    public int awaitExit() {
        return process.onExit().orTimeout(90, TimeUnit.SECONDS).join().exitValue();
    }

    @Override
    public void close() {
        remove();
        try {
            Runtime.getRuntime().removeShutdownHook(reaper);
        } catch (IllegalStateException exiting) {
            // The hook will find nothing left to do.
        }
    }

    private void remove() {
        kill();
        FileSystemUtils.deleteRecursively(folder.toFile());
    }
}
