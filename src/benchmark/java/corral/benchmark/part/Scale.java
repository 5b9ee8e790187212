package corral.benchmark.part;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterators;
import corral.CorralApplication;
import corral.benchmark.report.Progress;
import corral.benchmark.report.Report;
import corral.benchmark.report.Table;
import corral.benchmark.rig.Arena;
import corral.benchmark.rig.Fleet;
import corral.benchmark.rig.PricesDatabase;
import corral.lab.load.Figures;
import corral.lab.load.LoadGenerator;
import corral.lab.load.Tally;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;

/** One instance of layered as its data grows tenfold: first in rows per region, then in regions. */
final class Scale {
    private static final int RATE = 2000;

    /** How much a figure may grow and still count as flat. */
    private static final double FLAT = 1.25;

    private record Shape(String name, int regions, int productsEach) {}

    private record Result(Figures hits, Duration recompute, long heap, long redisPerRegion) {}

    private final Bench bench;
    private final PricesDatabase database;
    private final Fleet fleet;
    private final Table table;

    private Scale(Bench bench, PricesDatabase database, Fleet fleet) {
        this.bench = bench;
        this.database = database;
        this.fleet = fleet;
        this.table = bench.report()
                .table(
                        "Scale: hits spread over every region, at " + Table.text(RATE) + " requests/s",
                        "Data",
                        "Regions",
                        "Quotes",
                        "Hit p50 ms",
                        "Hit p99 ms",
                        "Recompute ms",
                        "Live heap MB",
                        "Redis bytes per region");
    }

    static void run(Bench bench) throws InterruptedException {
        bench.stopCorral();
        try (PricesDatabase database = bench.servers().createDatabase();
                Fleet fleet = new Fleet(
                        CorralApplication.class,
                        1,
                        Arena.JVM,
                        bench.servers().arguments(database, "--pricing.cache.ttl=1h"))) {
            Scale scale = new Scale(bench, database, fleet.awaitReady());
            scale.measure(new Shape("warm-up", 100, 24));
            Result base = scale.record(new Shape("base", 100, 24));
            scale.compare(base, new Shape("10 times the rows", 100, 240));
            scale.compare(base, new Shape("10 times the regions", 1000, 24));
        }
    }

    private void compare(Result base, Shape shape) throws InterruptedException {
        Result grown = record(shape);
        Report report = bench.report();
        String with = " with " + shape.name() + ", over the base";
        report.atMost(
                "Hit p50" + with, FLAT, ratio(grown.hits().p50(), base.hits().p50()));
        report.atMost("Recompute time" + with, 10, ratio(grown.recompute(), base.recompute()));
        report.atMost("Redis memory per region" + with, FLAT, (double) grown.redisPerRegion() / base.redisPerRegion());
    }

    private Result measure(Shape shape) throws InterruptedException {
        Progress.say("  " + shape.name());
        List<String> regions = PricesDatabase.stores(shape.regions());
        database.removeRegions();
        database.addRegions(regions, shape.productsEach());
        bench.servers().redis().flush();
        // The instance may still hold these from the shape before.
        regions.stream().limit(100).forEach(fleet::invalidate);
        database.resetCounts();
        regions.forEach(region -> fleet.instance(0).get(region));
        Duration recompute = database.meanQueryTime();

        Iterator<String> paths = Iterators.cycle(
                regions.stream().map(region -> "/prices/" + region).toList());
        Tally hits = new Tally();
        try (LoadGenerator load = new LoadGenerator(fleet.uris())) {
            load.run(RATE / 4, bench.form().warmUp(), paths::next, new Tally());
            load.run(RATE, bench.form().warmUp().multipliedBy(2), paths::next, hits);
        }
        checkState(hits.total().errorCount() + hits.total().waited() == 0, "Not all were hits: %s", hits.total());

        return new Result(
                hits.total(),
                recompute,
                fleet.liveHeap(0),
                bench.servers().redis().bytesOf("*:v1:*") / shape.regions());
    }

    private Result record(Shape shape) throws InterruptedException {
        Result result = measure(shape);
        table.row(
                shape.name(),
                shape.regions(),
                shape.regions() * shape.productsEach() * 32,
                result.hits().p50(),
                result.hits().p99(),
                result.recompute(),
                result.heap() / 1e6,
                result.redisPerRegion());
        return result;
    }

    private static double ratio(Duration above, Duration below) {
        return (double) above.toNanos() / below.toNanos();
    }
}
