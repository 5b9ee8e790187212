package corral.production;

import com.google.common.collect.Iterators;
import corral.lab.load.Figures;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Tally;
import corral.support.Eventually;
import java.net.URI;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.FutureTask;

/** A hundred requests a second, over these ports and regions in turn, until it is stopped. */
final class SteadyLoad implements AutoCloseable {

    private final LoadGenerator generator;
    private final Tally tally = new Tally();
    private final FutureTask<Figures> run;
    private volatile boolean stopped;

    SteadyLoad(List<Integer> ports, List<String> regions) {
        generator = new LoadGenerator(ports.stream()
                .map(port -> URI.create("http://127.0.0.1:" + port))
                .toList());
        Iterator<String> next = Iterators.cycle(regions);
        run = new FutureTask<>(() -> {
            while (!stopped) {
                generator.run(100, Duration.ofMillis(500), () -> "/prices/" + next.next(), tally);
            }
            return tally.total();
        });
        new Thread(run, "steady-load").start();
    }

    void awaitMore(int requests) {
        long wanted = tally.total().count() + requests;
        Eventually.until(() -> tally.total().count() >= wanted);
    }

    Figures stop() throws Exception {
        stopped = true;
        return run.get();
    }

    @Override
    public void close() throws Exception {
        stop();
        generator.close();
    }
}
