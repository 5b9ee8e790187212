package corral.benchmark.soak;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Joiner;
import com.google.common.base.Stopwatch;
import com.google.common.collect.Iterators;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Servers;
import corral.lab.load.LoadGenerator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Iterator;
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
    private static final Duration LONGEST_FAULT = Duration.ofSeconds(30);
    private static final Duration WARM_UP = Duration.ofSeconds(10);
    private static final Duration CALM = Duration.ofSeconds(5);
    private static final Duration RECOVERY_LIMIT = Duration.ofSeconds(30);

    private final Patient patient;
    private final Audit audit;
    private final Random random;
    private final List<Fault> deck = new ArrayList<>();
    private final List<Vitals> samples = new ArrayList<>();
    private final List<Duration> recoveries = new ArrayList<>();
    private final Table rounds;

    private Soak(Patient patient, Audit audit, long seed, Report report) {
        this.patient = patient;
        this.audit = audit;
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
                // The instances take requests in turn, and the audit needs to know whose turn it was.
                Iterator<String> marks = Iterators.cycle("", "", Audit.TO_MORTAL);
                load.run(RATE, length.plusMinutes(10), () -> nextPath() + marks.next(), audit);
                return null;
            });
            Soak soak = new Soak(patient, audit, seed, report);
            Stopwatch clock = Stopwatch.createStarted();
            MILLISECONDS.sleep(WARM_UP.toMillis());
            // Fills the bounded pools and buffers once, so that their first use is not taken for growth.
            soak.endure(EnumSet.of(Fault.QUERIES_HANG), LONGEST_FAULT);
            do {
                soak.round();
            } while (clock.elapsed().compareTo(length) < 0);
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
        Duration lasts = Duration.ofSeconds(random.nextLong(2, LONGEST_FAULT.toSeconds() + 1));
        Duration recovery = endure(faults, lasts);
        Vitals now = patient.vitals();
        samples.add(now);
        rounds.row(
                name(faults),
                lasts.toSeconds(),
                recovery,
                now.heapMegabytes(),
                now.threads(),
                now.postgresConnections(),
                now.redisConnections(),
                now.redisMegabytes());
    }

    /** Returns how long the fleet took to recover once the faults were over. */
    private Duration endure(Set<Fault> faults, Duration lasts) throws InterruptedException {
        Progress.say("  %s, for %d s".formatted(name(faults), lasts.toSeconds()));
        audit.expect(faults);
        faults.forEach(patient::inflict);
        MILLISECONDS.sleep(lasts.toMillis());
        patient.heal(faults);

        Stopwatch clock = Stopwatch.createStarted();
        while (!patient.hasRecovered() && clock.elapsed().compareTo(RECOVERY_LIMIT) <= 0) {
            MILLISECONDS.sleep(250);
        }
        Duration recovery = clock.elapsed();
        recoveries.add(recovery);
        MILLISECONDS.sleep(CALM.toMillis());
        return recovery;
    }

    private static String name(Set<Fault> faults) {
        return Joiner.on(" and ").join(faults);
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
