package corral.support;

import com.google.common.base.Splitter;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;

public final class Programs {

    private Programs() {}

    public static Optional<Path> find(String name) {
        return Splitter.on(File.pathSeparator)
                .omitEmptyStrings()
                .splitToStream(System.getenv("PATH") + File.pathSeparator + "/usr/sbin")
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Skips the test where the program is missing, except in CI, where that is a failure. */
    public static Path require(String name) {
        String missing = name + " is not on the PATH";
        return find(name)
                .orElseGet(() ->
                        "true".equals(System.getenv("CI")) ? Assertions.fail(missing) : Assumptions.abort(missing));
    }
}
