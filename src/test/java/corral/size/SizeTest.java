package corral.size;

import static org.assertj.core.api.Assertions.assertThat;

import corral.support.Child;
import corral.support.RedisServer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Takes a service that has the starter and its defaults through each {@link Strain}, in a JVM with 256 MB of heap. */
@Tag("slow")
class SizeTest {

    @ParameterizedTest
    @EnumSource
    void aServiceWithASmallHeapBearsIt(Strain strain) {
        try (RedisServer redis = RedisServer.start();
                Child service = new Child(
                        Child.scratchFolder(),
                        List.of(
                                Path.of(System.getProperty("java.home"), "bin", "java")
                                        .toString(),
                                "-Xmx256m",
                                "-XX:+ExitOnOutOfMemoryError",
                                "-Dtimes=" + Strain.TIMES,
                                "-cp",
                                System.getProperty("java.class.path"),
                                Host.class.getName(),
                                strain.name(),
                                redis.host(),
                                Integer.toString(redis.port())))) {
            int status = service.process()
                    .onExit()
                    .orTimeout(5, TimeUnit.MINUTES)
                    .join()
                    .exitValue();
            service.log().lines().filter(line -> line.startsWith(strain.name())).forEach(System.out::println);
            assertThat(status).as(service::log).isZero();
        }
    }
}
