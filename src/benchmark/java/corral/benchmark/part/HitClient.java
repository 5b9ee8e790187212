package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;

import corral.benchmark.rig.Command;
import corral.lab.load.LoadGenerator;
import corral.support.Programs;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Asks as fast as the server answers. The client shares the cores, so a dear one flattens ratios. */
enum HitClient {
    WRK("wrk") {
        @Override
        double perSecond(URI server, String path, int keys, Duration length) {
            Command wrk = Command.run(
                    "wrk",
                    "-t1",
                    "-c" + CONNECTIONS,
                    "-d" + length.toSeconds(),
                    "-s" + Path.of("src/benchmark/keys.lua").toAbsolutePath(),
                    server.toString(),
                    path,
                    Integer.toString(keys));
            checkState(!wrk.output().contains("Non-2xx"), "Some requests failed: %s", wrk.output());
            return Double.parseDouble(wrk.find("Requests/sec: +([\\d.]+)"));
        }
    },
    BUILT_IN("the built-in client, which flattens the ratios (install wrk)") {
        @Override
        double perSecond(URI server, String path, int keys, Duration length) {
            long end = System.nanoTime() + length.toNanos();
            Supplier<String> paths =
                    () -> path.formatted(ThreadLocalRandom.current().nextInt(keys));
            try (LoadGenerator load = new LoadGenerator(List.of(server))) {
                List<CompletableFuture<Integer>> clients = Stream.generate(CompletableFuture<Integer>::new)
                        .limit(CONNECTIONS)
                        .toList();
                clients.forEach(answers -> keepAsking(load, paths, end, 0, answers));
                return clients.stream().mapToInt(CompletableFuture::join).sum() * 1e3 / length.toMillis();
            }
        }
    };

    static final int CONNECTIONS = 64;

    private final String description;

    HitClient(String description) {
        this.description = description;
    }

    static HitClient cheapest() {
        return Programs.find("wrk").isPresent() ? WRK : BUILT_IN;
    }

    /** @param path where {@code %d}, if it is there, stands for a random key below {@code keys} */
    abstract double perSecond(URI server, String path, int keys, Duration length);

    @Override
    public String toString() {
        return description;
    }

    private static void keepAsking(
            LoadGenerator load, Supplier<String> paths, long end, int soFar, CompletableFuture<Integer> answers) {
        load.send(0, paths.get(), System.nanoTime(), response -> {
            if (!response.ok()) {
                answers.completeExceptionally(new IllegalStateException("A request failed: " + response));
            } else if (System.nanoTime() - end < 0) {
                keepAsking(load, paths, end, soFar + 1, answers);
            } else {
                answers.complete(soFar);
            }
        });
    }
}
