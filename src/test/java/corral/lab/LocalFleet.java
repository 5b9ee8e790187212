package corral.lab;

import com.google.common.util.concurrent.Uninterruptibles;
import corral.support.Database;
import corral.support.Ports;
import corral.support.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Three demo instances behind a proxy, as in compose but as local processes. */
final class LocalFleet implements AutoCloseable {

    private static final Pattern SEEDING = Pattern.compile("Seeding demo rows: .*(?=\\R)");

    private final int pricesPort;
    private final List<String> servers = new ArrayList<>();
    private final List<Supervised> instances;
    private final RetryingProxy proxy;

    /** Returns at once. The first instance gets the management port, and the others free ones. */
    LocalFleet(Database database, RedisServer redis, int pricesPort, int managementPort, List<String> arguments) {
        this.pricesPort = pricesPort;
        servers.addAll(database.arguments());
        servers.addAll(redis.arguments());
        List<String> all = new ArrayList<>(servers);
        all.add("--spring.profiles.active=demo");
        all.addAll(arguments);
        instances = Stream.of(managementPort, Ports.free(), Ports.free())
                .map(port -> new Supervised(Ports.free(), port, all))
                .toList();
        proxy = new RetryingProxy(
                pricesPort,
                () -> instances.stream()
                        .filter(Supervised::serving)
                        .map(Supervised::port)
                        .toList());
    }

    /** Meanwhile, it passes on the progress that the seeding instance logs. */
    void awaitReady() {
        Set<String> shown = new HashSet<>();
        for (Supervised instance : instances) {
            while (!instance.firstReady().isDone()) {
                instances.stream()
                        .flatMap(any -> SEEDING.matcher(any.log()).results())
                        .map(MatchResult::group)
                        .filter(shown::add)
                        .forEach(line -> System.out.println("  " + line));
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(250));
            }
            instance.firstReady().join();
        }
    }

    List<Supervised> instances() {
        return instances;
    }

    /** The command line of a lab that drives this fleet. */
    String[] labArguments(int labPort, List<String> more) {
        List<String> arguments = new ArrayList<>(servers);
        arguments.add("--server.port=" + labPort);
        arguments.add("--lab.prices=http://127.0.0.1:" + pricesPort);
        arguments.add(instances.stream()
                .map(instance -> "http://127.0.0.1:" + instance.managementPort())
                .collect(Collectors.joining(",", "--lab.instances=", "")));
        // The lab has no management port, and must not pick the service's up from the environment.
        arguments.add("--management.server.port=-1");
        arguments.addAll(more);
        return arguments.toArray(String[]::new);
    }

    @Override
    public void close() {
        instances.forEach(Supervised::close);
        proxy.close();
    }
}
