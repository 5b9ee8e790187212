package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;

import corral.benchmark.rig.Arena;
import corral.benchmark.rig.ClosedLoop;
import corral.benchmark.rig.Command;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Tally;
import corral.support.Programs;
import java.net.URI;
import java.time.Duration;
import java.util.List;

/** Asks for one region as fast as the server answers. The client shares the cores, so a dear one flattens ratios. */
enum HitClient {
    WRK {
        @Override
        double perSecond(URI server, int connections, Duration length) {
            Command wrk = Command.run("wrk", "-t1", "-c" + connections, "-d" + length.toSeconds(), server + Arena.PATH);
            checkState(!wrk.output().contains("Non-2xx"), "Some requests failed: %s", wrk.output());
            return Double.parseDouble(wrk.find("Requests/sec: +([\\d.]+)"));
        }

        @Override
        public String toString() {
            return "wrk";
        }
    },
    BUILT_IN {
        @Override
        double perSecond(URI server, int connections, Duration length) throws InterruptedException {
            Tally tally = new Tally();
            try (LoadGenerator load = new LoadGenerator(List.of(server))) {
                ClosedLoop.run(load, Arena.PATH, connections, Duration.ZERO, length, tally);
            }
            checkState(
                    tally.total().errorCount() == 0,
                    "Some requests failed: %s",
                    tally.total().errors());
            return 1000.0 * tally.total().count() / length.toMillis();
        }

        @Override
        public String toString() {
            return "the built-in client, which flattens the ratios (install wrk)";
        }
    };

    static HitClient cheapest() {
        return Programs.find("wrk").isPresent() ? WRK : BUILT_IN;
    }

    abstract double perSecond(URI server, int connections, Duration length) throws InterruptedException;
}
