package corral.benchmark.soak;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Joiner;
import com.google.common.base.Stopwatch;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Servers;
import corral.lab.load.LoadGenerator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/** Steady traffic through rounds of random faults. After each round the fleet must recover, and is measured. */
public final class Soak {
    private static final int RATE = 300;
    private static final Duration CALM = Duration.ofSeconds(5);
    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(30);

    private final Patient patient;
    private final Random random;
    private final List<Fault> deck = new ArrayList<>();
    private final List<Vitals> samples = new ArrayList<>();
    private final List<Duration> recoveries = new ArrayList<>();
    private final Table rounds;

    private Soak(Patient patient, long seed, Report report) {
        this.patient = patient;
        this.random = new Random(seed);
        this.rounds = report.table(
                "Rounds, from seed " + seed,
                "Faults",
                "Lasted s",
                "Recovery ms",
                "Live heap MB",
                "Threads",
                "Postgres connections",
                "Redis connections",
                "Redis memory MB");
    }

    public static void run(Servers servers, Duration length, long seed, Report report) throws InterruptedException {
        Progress.say(
                "Starting three instances for %d minutes of faults, from seed %d".formatted(length.toMinutes(), seed));
        Audit audit = new Audit();
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (Patient patient = new Patient(servers);
                LoadGenerator load = new LoadGenerator(patient.fleet().uris())) {
            Future<?> traffic = thread.submit(() -> {
                load.run(RATE, length.plusMinutes(10), Soak::nextPath, audit);
                return null;
            });
            Soak soak = new Soak(patient, seed, report);
            Stopwatch clock = Stopwatch.createStarted();
            while (clock.elapsed().compareTo(length) < 0) {
                soak.round();
            }
            checkState(traffic.cancel(true), "The traffic stopped before the soak did");
            // Before the fleet closes, which fails the requests in flight.
            audit.judge(report);
            report.atMost(
                    "Slowest recovery in s",
                    (double) RECOVERY_LIMIT.toSeconds(),
                    Collections.max(soak.recoveries).toMillis() / 1e3);
            Vitals.judge(soak.samples, report);
        } finally {
            thread.shutdownNow();
        }
    }

    private void round() throws InterruptedException {
        Set<Fault> faults = EnumSet.of(draw());
        if (random.nextInt(3) == 0) {
            faults.add(draw());
        }
        Duration lasts = Duration.ofSeconds(random.nextInt(2, 31));
        String names = Joiner.on(" and ").join(faults);
        Progress.say("  %s, for %d s".formatted(names, lasts.toSeconds()));
        faults.forEach(patient::inflict);
        MILLISECONDS.sleep(lasts.toMillis());
        patient.heal(faults);

        Stopwatch recovery = Stopwatch.createStarted();
        while (!patient.hasRecovered() && recovery.elapsed().compareTo(RECOVERY_LIMIT) <= 0) {
            MILLISECONDS.sleep(250);
        }
        recoveries.add(recovery.stop().elapsed());
        MILLISECONDS.sleep(CALM.toMillis());

        Vitals now = patient.vitals();
        samples.add(now);
        rounds.row(
                names,
                lasts.toSeconds(),
                recovery.elapsed(),
                now.heapMegabytes(),
                now.threads(),
                now.postgresConnections(),
                now.redisConnections(),
                now.redisMegabytes());
    }

    /** Deals from a shuffled deck, so that every fault comes up about as often in each third of the soak. */
    private Fault draw() {
        if (deck.isEmpty()) {
            deck.addAll(List.of(Fault.values()));
            Collections.shuffle(deck, random);
        }
        return deck.remove(0);
    }

    /** A few regions are hot and most are lukewarm. One name in twenty is invented, and never seen again. */
    private static String nextPath() {
        ThreadLocalRandom draw = ThreadLocalRandom.current();
        if (draw.nextInt(20) == 0) {
            return Audit.INVENTED + UUID.randomUUID();
        }
        return "/prices/" + Patient.REGIONS.get((int) (Patient.REGIONS.size() * Math.pow(draw.nextDouble(), 3)));
    }
}
