package corral.benchmark;

import corral.benchmark.freshness.FreshnessCheck;
import corral.benchmark.part.Bench;
import corral.benchmark.part.Part;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.rig.Servers;
import corral.benchmark.soak.Soak;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** What {@code ./mvnw -Pbenchmark} runs. Every process that it starts is on loopback, and has a shutdown hook. */
public final class Benchmark {
    private static final Path FOLDER = Path.of("target", "benchmark");

    private Benchmark() {}

    /** A missed benchmark target is only reported, since it depends on the machine. A failed soak exits with 1. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Options options;
        try {
            options = Options.parse(args);
        } catch (IllegalArgumentException e) {
            System.err.printf("%n%s%n%s%n%n", e.getMessage(), Options.USAGE);
            System.exit(2);
            return;
        }
        // Without the exit, a failure would leave this JVM and its children running.
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            LoggerFactory.getLogger(Benchmark.class).error("The run stopped early", failure);
            System.exit(1);
        });
        System.exit(run(options, String.join(",", args)) ? 0 : 1);
    }

    private static boolean run(Options options, String words) throws IOException, InterruptedException {
        Progress.say("Starting Postgres and Redis");
        try (Servers servers = new Servers()) {
            String setting = "-Drun=" + words + " on " + servers.describe();
            Report report = new Report(FOLDER, options instanceof Options.Endure ? "soak" : "results", setting);
            if (options instanceof Options.Endure soak) {
                if (!soak.onlyFreshness()) {
                    Soak.run(servers, soak.length(), soak.seed(), report);
                    report.write();
                }
                FreshnessCheck.run(servers, soak.length().dividedBy(10), soak.seed(), report);
            } else if (options instanceof Options.Measure measure) {
                measure(servers, measure, report);
            }
            report.write();
            System.out.println("\n" + report.markdown());
            Progress.say("The results are in " + FOLDER);
            return options instanceof Options.Measure || report.allMet();
        }
    }

    private static void measure(Servers servers, Options.Measure options, Report report)
            throws IOException, InterruptedException {
        Files.createDirectories(FOLDER);
        int number = 0;
        for (Part part : options.parts()) {
            Progress.say("Part %d of %d: %s".formatted(++number, options.parts().size(), part));
            Optional<Path> recording =
                    options.profile() ? Optional.of(FOLDER.resolve(part + ".jfr")) : Optional.empty();
            part.work.run(new Bench(servers, options.form(), report, recording));
            report.write();
        }
    }
}
