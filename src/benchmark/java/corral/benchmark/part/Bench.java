package corral.benchmark.part;

import corral.CorralApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.Servers;
import java.util.List;

/** What the parts share. Corral's fleet is slow to start, so it stays up from one part to the next. */
public final class Bench implements AutoCloseable {
    static final List<String> STRATEGIES =
            List.of("ttl", "single-flight", "lock", "xfetch", "stale-while-revalidate", "background", "layered");

    private final Servers servers;
    private final Form form;
    private final Report report;
    private Arena corral;

    public Bench(Servers servers, Form form, Report report) {
        this.servers = servers;
        this.form = form;
        this.report = report;
    }

    Servers servers() {
        return servers;
    }

    Form form() {
        return form;
    }

    Report report() {
        return report;
    }

    Arena corral() throws InterruptedException {
        if (corral == null) {
            Progress.say("Starting and warming up three instances");
            corral = new Arena(servers, CorralApplication.class);
            for (String strategy : STRATEGIES) {
                corral.warmUp(Contender.named(strategy), form.warmUp());
            }
        }
        return corral;
    }

    /** Leaves the machine to a part that starts processes of its own. */
    void stopCorral() {
        if (corral != null) {
            corral.close();
            corral = null;
        }
    }

    @Override
    public void close() {
        stopCorral();
    }
}
