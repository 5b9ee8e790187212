package corral.benchmark.rig;

import static com.google.common.base.Preconditions.checkState;

import corral.support.Http.Reply;
import corral.support.Ports;
import corral.support.ServiceProcess;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import tools.jackson.databind.json.JsonMapper;

/** Service processes on fixed loopback ports. Each gives Postgres its index as its application name. */
public final class Fleet implements AutoCloseable {
    /** For throughput. The last two make a profile name the right lines. */
    public static final List<String> OPTIMISING_JVM = List.of(
            "-XX:+UseSerialGC",
            "-Xms1g",
            "-Xmx1g",
            "-XX:+AlwaysPreTouch",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+DebugNonSafepoints");

    private final Class<?> main;
    private final List<String> jvmOptions;
    private final List<String> arguments;
    private final List<ServiceProcess> instances = new CopyOnWriteArrayList<>();

    /** Returns at once; see {@link #awaitReady}. */
    public Fleet(Class<?> main, int size, List<String> jvmOptions, List<String> arguments) {
        this.main = main;
        this.jvmOptions = jvmOptions;
        this.arguments = arguments;
        for (int index = 0; index < size; index++) {
            instances.add(launch(index, Ports.free(), Ports.free()));
        }
    }

    public Fleet awaitReady() {
        instances.forEach(ServiceProcess::awaitReady);
        return this;
    }

    public List<ServiceProcess> instances() {
        return List.copyOf(instances);
    }

    public ServiceProcess instance(int index) {
        return instances.get(index);
    }

    public List<URI> uris() {
        return instances.stream()
                .map(instance -> URI.create("http://127.0.0.1:" + instance.port()))
                .toList();
    }

    /** Posts these settings to every instance. */
    public void set(Map<String, ?> settings) {
        for (ServiceProcess instance : instances) {
            Reply reply = instance.set(JsonMapper.shared().writeValueAsString(settings));
            checkState(
                    reply.status() / 100 == 2,
                    "An instance refused %s: %s\n%s",
                    settings,
                    reply,
                    instance.child().log());
        }
    }

    /** Tells every instance, and tries again while Redis is not back. */
    public void invalidate(String region) {
        instances.forEach(instance ->
                Wait.briefly().until(() -> instance.invalidate(region).status() == 204));
    }

    /** Reads the region on every instance in turn, so that all hold it. */
    public void fill(String region) {
        instances.forEach(
                instance -> Wait.briefly().until(() -> instance.get(region).status() == 200));
    }

    /** Starts a new process in the place of each dead one. */
    public void revive() {
        for (int index = 0; index < instances.size(); index++) {
            ServiceProcess old = instances.get(index);
            if (!old.child().process().isAlive()) {
                old.close();
                instances.set(
                        index, launch(index, old.port(), old.managementPort()).awaitReady());
            }
        }
    }

    /** The bytes that survive a full collection of this instance's heap. */
    public long liveHeap(int index) {
        return Long.parseLong(jcmd(instance(index), "GC.class_histogram").find("Total +\\d+ +(\\d+)"));
    }

    /** Clears away the last run's herd, whose buffers would cost the next run a pause of 200 ms or more. */
    public void collectGarbage() {
        instances.parallelStream().forEach(instance -> jcmd(instance, "GC.run"));
    }

    /** Has Java Flight Recorder profile the first instance during the work. */
    public void profile(Path file, Runnable work) {
        jcmd(instance(0), "JFR.start name=benchmark settings=profile");
        work.run();
        jcmd(instance(0), "JFR.stop name=benchmark filename=\"" + file.toAbsolutePath() + '"');
    }

    @Override
    public void close() {
        instances.forEach(ServiceProcess::close);
    }

    private static Command jcmd(ServiceProcess instance, String command) {
        Path jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd");
        return Command.run(
                jcmd.toString(), Long.toString(instance.child().process().pid()), command);
    }

    private ServiceProcess launch(int index, int port, int managementPort) {
        List<String> all = new ArrayList<>(arguments);
        all.add("--spring.flyway.enabled=false");
        all.add("--pricing.cache.warm-up-timeout=0");
        all.add("--spring.datasource.hikari.data-source-properties.ApplicationName=" + index);
        List<String> options = new ArrayList<>(jvmOptions);
        options.add("-XX:MarkSweepDeadRatio=0"); // Or a full collection leaves some garbage, which counts as live.
        return ServiceProcess.start(main, options, port, managementPort, all);
    }
}
