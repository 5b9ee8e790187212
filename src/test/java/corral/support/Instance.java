package corral.support;

import corral.CorralApplication;
import corral.cache.Scheduler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** The whole service inside the test's JVM, with the shipped application.yml. */
public final class Instance implements Service, AutoCloseable {

    private final int port = Ports.free();
    private final int managementPort = Ports.free();
    private final Map<String, String> arguments = new LinkedHashMap<>();
    private final SpringApplicationBuilder application =
            new SpringApplicationBuilder(CorralApplication.class).registerShutdownHook(false);
    private volatile ConfigurableApplicationContext context;

    public Instance() {
        with(
                "--server.address=127.0.0.1",
                "--server.port=" + port,
                "--management.server.port=" + managementPort,
                "--logging.level.root=warn",
                "--logging.level.corral.cache=info",
                "--logging.level.corral.prices.SwitchLog=info",
                "--pricing.cache.warm-up-timeout=0");
    }

    /** Adds {@code --name=value} arguments. A later one replaces an earlier one of its name. */
    public Instance with(String... more) {
        Stream.of(more).forEach(argument -> arguments.put(argument.substring(0, argument.indexOf('=')), argument));
        return this;
    }

    public Instance with(List<String> more) {
        return with(more.toArray(String[]::new));
    }

    public Instance with(Scheduler scheduler) {
        application.initializers((GenericApplicationContext beans) ->
                beans.registerBean("testScheduler", Scheduler.class, () -> scheduler, bean -> bean.setPrimary(true)));
        return this;
    }

    /** Returns once it is ready. */
    public Instance start() {
        context = application.run(arguments.values().toArray(String[]::new));
        return this;
    }

    public ConfigurableApplicationContext context() {
        return context;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public int managementPort() {
        return managementPort;
    }

    @Override
    public void close() {
        if (context != null) {
            context.close();
        }
    }
}
