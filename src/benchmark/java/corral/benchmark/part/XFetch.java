package corral.benchmark.part;

import corral.CorralApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import corral.benchmark.rig.Servers;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Tally;
import java.time.Duration;
import java.util.List;

/**
 * Plain XFetch's queries per cycle, against theory. Volunteers arrive at a rate that grows by e^(1/beta) in the
 * time of one query. One is expected up to the first, so e^(1/beta) are expected by the time that it lands, and
 * their number is geometric.
 */
final class XFetch {
    private static final List<Double> BETAS = List.of(0.75, 1.0, 2.0);

    /** Busy enough that someone volunteers before expiry, yet cycles stay apart at the highest beta. */
    private static final int RATE = 300;

    private static final Duration DELAY = Duration.ofMillis(100);

    /** An instance, database and key prefix of its own, since beta cannot be switched live. */
    private record Trial(double beta, PricesDatabase database, Fleet fleet) implements AutoCloseable {
        static Trial start(Servers servers, double beta) {
            PricesDatabase database = servers.createDatabase();
            database.addRegions(List.of(Arena.REGION), 12);
            database.answerAfter(DELAY);
            return new Trial(
                    beta,
                    database,
                    new Fleet(
                            CorralApplication.class,
                            1,
                            Arena.JVM,
                            servers.arguments(
                                    database,
                                    "--pricing.cache.beta=" + beta,
                                    "--pricing.cache.key-prefix=beta-" + beta,
                                    "--spring.datasource.hikari.maximum-pool-size=32",
                                    "--spring.datasource.hikari.minimum-idle=32")));
        }

        void switchToXFetch() {
            fleet.set(Contender.named("xfetch")
                    .withTtl(Duration.ofMillis(1500))
                    .withJitter(0)
                    .settings());
            fleet.invalidate(Arena.REGION);
            fleet.collectGarbage();
        }

        @Override
        public void close() {
            fleet.close();
            database.close();
        }
    }

    private XFetch() {}

    static void run(Bench bench) throws InterruptedException {
        bench.stopCorral();
        List<Trial> trials =
                BETAS.stream().map(beta -> Trial.start(bench.servers(), beta)).toList();
        trials.forEach(trial -> trial.fleet().awaitReady());
        Progress.say("  every beta at once");
        try (LoadGenerator load = new LoadGenerator(
                trials.stream().map(trial -> trial.fleet().uris().get(0)).toList())) {
            // Not under xfetch, which would take a cold JVM's slowness for the cost of the query.
            trials.forEach(trial -> trial.fleet()
                    .set(Contender.named("ttl").withTtl(Duration.ofMillis(500)).settings()));
            load.run(RATE * trials.size(), bench.form().fault(), () -> Arena.PATH, new Tally());
            trials.forEach(Trial::switchToXFetch);
            trials.forEach(trial -> trial.fleet().fill(Arena.REGION));
            trials.forEach(trial -> trial.database().resetCounts());
            load.run(RATE * trials.size(), bench.form().window().multipliedBy(4), () -> Arena.PATH, new Tally());
        }
        Table table = bench.report()
                .table(
                        "XFetch: " + RATE + " requests/s, 1.5 s TTL, 100 ms query",
                        "Beta",
                        "Cycles",
                        "Queries per cycle",
                        "Theory",
                        "Standard error in theory");
        for (Trial trial : trials) {
            PricesDatabase.Queries queries = trial.database().queries();
            double theory = Math.exp(1 / trial.beta());
            table.row(
                    trial.beta(),
                    queries.bursts(),
                    (double) queries.started() / queries.bursts(),
                    theory,
                    Math.sqrt(theory * (theory - 1) / queries.bursts()));
            trial.close();
        }
    }
}
