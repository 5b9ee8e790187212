package corral.lab;

import corral.support.Database;
import corral.support.PostgresServer;
import corral.support.RedisServer;
import java.util.concurrent.CompletionException;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/**
 * What {@code ./mvnw spring-boot:test-run} starts: Postgres, Redis, three instances, a proxy and the lab. The
 * annotation is only how the Maven plugin finds this class. Each process is stopped by a shutdown hook.
 */
@SpringBootApplication(proxyBeanMethods = false)
public class LocalDemo {

    private static volatile boolean stopping;

    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopping = true));
        try {
            start(DemoOptions.parse(args));
        } catch (IllegalArgumentException e) {
            fail(e.getMessage());
        } catch (CompletionException e) {
            fail(e.getCause().getMessage());
        } catch (RuntimeException e) {
            fail(e.toString());
        }
    }

    private static void start(DemoOptions options) {
        System.out.println("Starting Postgres and Redis");
        PostgresServer postgres = PostgresServer.start();
        RedisServer redis = RedisServer.start();

        System.out.println("Starting three instances and writing the demo rows, which can take a minute");
        Database database = postgres.createDatabase();
        CpuShare.protectFrom(database);
        LocalFleet fleet =
                new LocalFleet(database, redis, options.pricesPort(), options.managementPort(), options.forService());
        Runtime.getRuntime().addShutdownHook(new Thread(fleet::close));
        fleet.awaitReady();

        System.out.println("Starting the lab");
        LabApplication.start(fleet.labArguments(options.labPort(), options.forLab()));
        System.out.printf("""

                Corral is running, with steady traffic. Ctrl-C stops all of it.

                  Console     http://localhost:%3$d   press "Start the tour"
                  The tour    curl -N -X POST localhost:%3$d/api/tour
                  The herd    curl -d strategy=ttl localhost:%3$d/api/settings
                  Prices      curl -i localhost:%1$d/prices/eu
                  Management  curl localhost:%2$d/actuator/pricecache   (the first instance)
                %n""", options.pricesPort(), options.managementPort(), options.labPort());
    }

    @SuppressWarnings("SystemExitOutsideMain") // runs the hooks that stop whatever has started
    private static void fail(String reason) {
        if (stopping) {
            return; // Ctrl-C during start-up took away what it was waiting for.
        }
        System.err.printf("%nThe demo cannot start. %s%n%n", reason);
        System.exit(1);
    }
}
