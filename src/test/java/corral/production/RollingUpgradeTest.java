package corral.production;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import corral.support.Child;
import corral.support.Eventually;
import corral.support.FleetTest;
import corral.support.Member;
import corral.support.Ports;
import corral.support.Service;
import corral.support.ServiceProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The released service beside this one. To run it: {@code RELEASED_JAR=$(.ci/released-jar) ./mvnw verify}. */
@EnabledIfEnvironmentVariable(named = "RELEASED_JAR", matches = ".+")
class RollingUpgradeTest extends FleetTest {

    @ParameterizedTest(name = "on Redis database {0}")
    @ValueSource(ints = {0, 3})
    void anInvalidationSentToEitherReachesTheOther(int number) {
        String database = "--spring.data.redis.database=" + number;
        try (ServiceProcess released = startReleased(database);
                Member upgraded = newMember(Duration.ZERO).start(database, "--pricing.cache.ttl=10m")) {
            released.awaitReady();
            String channel = number == 0 ? "corral:changes" : "corral:changes:" + number;
            long listeners = number == 0 ? fleet.size() + 2 : 2;
            Eventually.until(() -> redis.commands().pubsubNumsub(channel).get(channel) == listeners);

            changePrice(1, region, released, upgraded);
            changePrice(2, region, upgraded, released);
            changePrice(3, "", released, upgraded);
            changePrice(4, "", upgraded, released);

            // The released instance never acknowledges. Waiting for it would take most of a second each time.
            Stopwatch clock = Stopwatch.createStarted();
            IntStream.range(0, 10)
                    .forEach(i ->
                            assertThat(upgraded.invalidate(region).status()).isEqualTo(204));
            assertThat(clock.elapsed()).isLessThan(Duration.ofSeconds(3));
        }
    }

    /** Both hold the old price until one of them is told, well within the TTL. */
    private void changePrice(int from, String regionOrAll, Service told, Service other) {
        int to = from + 1;
        List<Service> both = List.of(told, other);
        both.forEach(instance -> Eventually.until(() -> instance.get(region).isHit()));
        catalog.reprice(region, to);
        both.forEach(instance -> assertThat(instance.get(region).price()).isEqualTo(from));

        assertThat(told.invalidate(regionOrAll).status()).isEqualTo(204);

        Eventually.until(() -> other.get(region), reply -> reply.price() == to);
        assertThat(told.get(region).price()).isEqualTo(to);
    }

    private ServiceProcess startReleased(String setting) {
        int port = Ports.free();
        int managementPort = Ports.free();
        Path folder = Child.scratchFolder();
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ServiceProcess.QUICK_START);
        command.addAll(List.of(
                "-Xmx256m",
                "-Djava.io.tmpdir=" + folder,
                "-jar",
                Path.of(System.getenv("RELEASED_JAR")).toAbsolutePath().toString(),
                "--server.address=127.0.0.1",
                "--server.port=" + port,
                "--management.server.port=" + managementPort,
                "--pricing.cache.regions=" + region,
                "--pricing.cache.ttl=10m",
                setting));
        command.addAll(catalog.database().arguments());
        command.addAll(redisServer.arguments());
        return new ServiceProcess(new Child(folder, command), port, managementPort);
    }
}
