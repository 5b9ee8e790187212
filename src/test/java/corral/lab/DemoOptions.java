package corral.lab;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SimpleCommandLinePropertySource;
import org.springframework.core.env.StandardEnvironment;

/** The local demo's ports, and the rest of its command line, split between the instances and the lab. */
record DemoOptions(int pricesPort, int managementPort, int labPort, List<String> forService, List<String> forLab) {

    private static final String PORT_OPTION = "--(prices|server|management|management\\.server|lab)\\.port=.*";

    /** Each port has the name that compose uses (PRICES_PORT or --prices.port) and, if there is one, Spring's. */
    static DemoOptions parse(String... args) {
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addFirst(new SimpleCommandLinePropertySource(args));
        List<String> rest =
                Arrays.stream(args).filter(arg -> !arg.matches(PORT_OPTION)).toList();
        DemoOptions options = new DemoOptions(
                freePort(environment, "PRICES_PORT", "${prices.port:${server.port:8080}}"),
                freePort(environment, "MANAGEMENT_PORT", "${management.port:${management.server.port:8081}}"),
                freePort(environment, "LAB_PORT", "${lab.port:8090}"),
                rest.stream().filter(arg -> !arg.startsWith("--lab.")).toList(),
                rest.stream().filter(arg -> arg.startsWith("--lab.")).toList());
        if (Stream.of(options.pricesPort, options.managementPort, options.labPort)
                        .distinct()
                        .count()
                < 3) {
            throw new IllegalArgumentException("PRICES_PORT, MANAGEMENT_PORT and LAB_PORT must all differ.");
        }
        return options;
    }

    private static int freePort(Environment environment, String variable, String placeholder) {
        String typed = environment.resolvePlaceholders(placeholder).strip();
        int port = typed.matches("\\d{1,5}") ? Integer.parseInt(typed) : 0;
        if (port < 1 || port > 65_535) {
            throw new IllegalArgumentException(variable + " must be a number from 1 to 65535, not '" + typed + "'.");
        }
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            return port;
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "Port %d is taken (%s). Stop what is using it, or set %s to another."
                            .formatted(port, e.getMessage(), variable),
                    e);
        }
    }
}
