package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.base.Suppliers;
import corral.benchmark.report.Chart;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.ClosedLoop;
import corral.benchmark.rig.Contender;
import corral.benchmark.rig.PricesDatabase;
import corral.benchmark.rig.Recording;
import corral.benchmark.rig.Wait;
import corral.lab.load.Figures;
import corral.lab.load.Tally;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/** The article's experiment: 64 workers in a closed loop on one key, from an empty cache, with no jitter. */
final class Article {
    private static final int WORKERS = 64;
    private static final Duration THINK = Duration.ofMillis(15);
    private static final int KEYS = 300;
    private static final Duration EXPIRY_WINDOW = Duration.ofMillis(250);

    /** As published in akisonlyforu/akisonlyforu.github.io, benchmarks/cache-stampede/results. */
    private record Case(String name, String strategy, boolean holderDies, double publishedP99, double publishedMax) {}

    private static final List<Case> CASES = List.of(
            new Case("herd", "ttl", false, 301.6, 359.0),
            new Case("lock", "lock", false, 286.1, 316.6),
            new Case("probabilistic", "xfetch", false, 2.3, 316.4),
            new Case("probabilistic", "layered", false, 2.3, 316.4),
            new Case("lock, holder dies", "lock", true, 295.5, 3515.8));

    private Article() {}

    static void run(Bench bench) throws InterruptedException {
        Arena arena = bench.corral();
        Duration window = bench.form().window();
        Table table = bench.report()
                .table(
                        "The article's experiment",
                        "Case",
                        "Strategy",
                        "Its p99 ms",
                        "p99 ms",
                        "Its max ms",
                        "Max ms",
                        "p50 ms",
                        "p99.9 ms",
                        "Requests",
                        "Failed",
                        "Waited %",
                        "Queries");
        Chart chart = bench.report()
                .chart(
                        "article.svg",
                        "p99 latency of each 250 ms: 64 closed-loop workers, 2 s TTL, 300 ms query",
                        window,
                        Duration.ofMillis(250));
        jitter(bench, arena);
        for (Case it : CASES) {
            Progress.say("  " + it.name() + ", as " + it.strategy());
            arena.empty(Contender.named(it.strategy()).withJitter(0), Arena.REGION, Arena.DELAY);
            CompletableFuture<Void> kill = it.holderDies()
                    ? CompletableFuture.runAsync(
                            () -> killHolder(arena),
                            CompletableFuture.delayedExecutor(Arena.TTL.toMillis(), MILLISECONDS))
                    : CompletableFuture.completedFuture(null);
            Recording recording = new Recording();
            ClosedLoop.run(arena.load(), Arena.PATH, WORKERS, THINK, window, recording);
            kill.join();
            Figures figures = recording.figures();
            table.row(
                    it.name(),
                    it.strategy(),
                    it.publishedP99(),
                    figures.p99(),
                    it.publishedMax(),
                    figures.max(),
                    figures.p50(),
                    figures.p999(),
                    figures.count(),
                    figures.errorCount(),
                    100 * figures.waitedShare(),
                    arena.database().queries().started());
            chart.panel(it.name(), "strategy: " + it.strategy(), recording);
        }
    }

    /** The article's holder dies one time in five, and a run has about five holders. This one gets SIGKILL. */
    private static void killHolder(Arena arena) {
        String holder = Wait.briefly()
                .until(arena.database()::runningFor, Optional::isPresent)
                .orElseThrow();
        arena.fleet().instance(Integer.parseInt(holder)).kill();
    }

    private static void jitter(Bench bench, Arena arena) throws InterruptedException {
        Progress.say("  jitter");
        List<String> stores = PricesDatabase.stores(KEYS);
        arena.database().addRegions(stores, 1);
        arena.fleet().fill(stores.get(0));
        Table table = bench.report()
                .table(
                        "Jitter: 300 keys written together, 2 s TTL",
                        "Jitter",
                        "Its most expiries in 250 ms",
                        "Most expiries in 250 ms",
                        "Writing them took ms");
        fillTogether(bench, Contender.named("ttl"), stores); // Only to warm up.
        for (double jitter : List.of(0.0, 0.5)) {
            Fill fill = fillTogether(bench, Contender.named("ttl").withJitter(jitter), stores);
            table.row(jitter, jitter == 0 ? 300 : 47, fill.fullestWindow(), fill.took());
        }
    }

    private record Fill(List<Instant> expiries, Duration took) {
        long fullestWindow() {
            Instant first = Collections.min(expiries);
            return Collections.max(expiries.stream()
                    .collect(groupingBy(at -> Duration.between(first, at).dividedBy(EXPIRY_WINDOW), counting()))
                    .values());
        }
    }

    /** Requests every store at once, and asks Redis when each will expire. */
    private static Fill fillTogether(Bench bench, Contender contender, List<String> stores)
            throws InterruptedException {
        Arena arena = bench.corral();
        arena.empty(contender, Arena.REGION, Duration.ZERO);
        Iterator<String> next = stores.iterator();
        Supplier<String> source = Suppliers.memoize(bench.servers().redis()::source);
        Queue<CompletableFuture<Instant>> expiries = new ConcurrentLinkedQueue<>();
        Tally tally = new Tally();
        arena.load().run(KEYS * 1000, Duration.ofMillis(1), () -> "/prices/" + next.next(), tally.andThen(response -> {
            String store = response.path().substring("/prices/".length());
            expiries.add(bench.servers().redis().expiryOf("corral:{" + store + "}:v1:" + source.get()));
        }));
        checkState(
                tally.total().errorCount() == 0,
                "Some keys were not written: %s",
                tally.total().errors());
        return new Fill(
                expiries.stream().map(CompletableFuture::join).toList(),
                tally.total().max());
    }
}
