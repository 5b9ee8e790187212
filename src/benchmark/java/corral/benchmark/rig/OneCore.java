package corral.benchmark.rig;

import corral.support.Programs;
import java.util.List;

/**
 * Holds Postgres to one core, where taskset exists. A herd of real queries would otherwise starve the service and
 * the load generator as well, which a database on a machine of its own cannot do.
 */
public final class OneCore {
    private OneCore() {}

    /** Returns what frees the server again. The connections that are open by then stay held. */
    public static Runnable hold(PricesDatabase database) {
        if (Programs.find("taskset").isEmpty()) {
            return () -> {};
        }
        List<ProcessHandle> backends = database.backends();
        ProcessHandle server = backends.get(0).parent().orElseThrow();
        Command allowed = Command.run("taskset", "-pc", Long.toString(server.pid()));
        String first = allowed.find(": (\\d+)");
        allow(first, server);
        backends.forEach(backend -> allow(first, backend));
        return () -> allow(allowed.find(": (\\S+)"), server);
    }

    private static void allow(String cores, ProcessHandle process) {
        Command.run("taskset", "-pc", cores, Long.toString(process.pid()));
    }
}
